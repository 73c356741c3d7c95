// Which function's machine code makes the calls of each site. That tells apart the instances of a
// template, which share their lines.
#pragma once

#include <vector>

#include "trace/journal.h"
#include "trace/symbols.h"

namespace ticktree::callgraph {

// By site: a site of the function that holds it, or 0 if that function has none.
std::vector<std::uint32_t> find_code_holders(const trace::Journal& journal,
                                             const trace::SymbolTable& symbols);

}  // namespace ticktree::callgraph
