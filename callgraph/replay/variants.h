// Makes the compiled variants of one source function one function: see symbolizer/names/variants.h.
#pragma once

#include "trace/symbols.h"

namespace ticktree::callgraph {

// Gives every variant the name and place of the innermost that was called, and ranks the thunks.
void unite_variants(trace::SymbolTable& symbols);

}  // namespace ticktree::callgraph
