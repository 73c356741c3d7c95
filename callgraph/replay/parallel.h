// Runs independent tasks on every core.
#pragma once

#include <cstddef>
#include <functional>

namespace ticktree::callgraph {

// Starts `task(0)` to `task(count - 1)` in order, and rethrows the first exception.
void in_parallel(std::size_t count, const std::function<void(std::size_t)>& task);

}  // namespace ticktree::callgraph
