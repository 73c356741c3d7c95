// Tells a change of inlining from a change of speed. A function that the compiler has inlined loses
// its calls and its time, and its callers gain that time.
#pragma once

#include <cstddef>
#include <vector>

#include "callgraph/answers/change.h"

namespace ticktree::callgraph {

// Takes the confidence from each change that such a move explains. `callers` has the indices of
// each function's callers in either build.
void discount_moved_time(std::vector<Change>& changes,
                         const std::vector<std::vector<std::size_t>>& callers);

}  // namespace ticktree::callgraph
