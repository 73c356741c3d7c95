// The heap's curves, for a profile that has a heap.
#pragma once

#include <nlohmann/json.hpp>

#include "callgraph/model/profile.h"

namespace ticktree::report {

// The live heap and the resident size, each added up over the processes that were alive.
nlohmann::json summed_heap_plots(const callgraph::Profile& profile);

// The live heaps of the few processes with the highest peaks, highest first. None for one process.
nlohmann::json largest_heap_plots(const callgraph::Profile& profile);

}  // namespace ticktree::report
