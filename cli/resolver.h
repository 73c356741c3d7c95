// Joins traces to the symbolizer, which know nothing of each other.
#pragma once

#include "callgraph/replay/recording.h"
#include "cli/command.h"
#include "symbolizer/module.h"

namespace ticktree::cli {

void declare_search_paths(Options& options, symbolizer::SearchPaths& search);

// What a sealed trace has embedded is kept, but for modules that gave no names or lines when it was
// sealed: those are looked for again.
callgraph::Resolver make_resolver(const symbolizer::SearchPaths& search);

}  // namespace ticktree::cli
