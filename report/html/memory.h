// The heap's part of the page's data.
#pragma once

#include <nlohmann/json.hpp>
#include <set>

#include "callgraph/model/profile.h"

namespace ticktree::report {

// These need a profile that has a heap. Frames link to the functions that are `in_page`.
nlohmann::json memory_json(const callgraph::Profile& profile, bool ends_early,
                           const std::set<callgraph::FunctionId>& in_page);

// The costs that only all threads together know, as one more tree to merge with theirs: what
// became of blocks, and bytes that a pool's own blocks took over.
nlohmann::json shared_tree_json(const callgraph::Profile& profile,
                                const std::vector<callgraph::Profile>& threads);

// Allocations by the lines on their call paths. A line that recurs on a path counts once.
std::map<std::pair<std::string, std::uint32_t>, callgraph::HeapCosts> heap_costs_by_line(
    const callgraph::HeapProfile& heap);

}  // namespace ticktree::report
