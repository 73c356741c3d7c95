// Joins traces to the symbolizer, which know nothing of each other.
#pragma once

#include "callgraph/replay/recording.h"
#include "symbolizer/module.h"

namespace ticktree::recorder {

// What a sealed trace has embedded is kept, but for modules that gave no names or lines when it was
// sealed: those are looked for again.
callgraph::Resolver make_resolver(const symbolizer::SearchPaths& search);

}  // namespace ticktree::recorder
