// The heap's part of the page's data.
#pragma once

#include <nlohmann/json.hpp>
#include <set>

#include "callgraph/model/profile.h"

namespace ticktree::report {

// These need a profile that has a heap.

// By the heap's functions: the same function among those `in_page`, or else the root.
std::vector<callgraph::FunctionId> recorded_functions(
    const callgraph::Profile& profile, const std::set<callgraph::FunctionId>& in_page);

struct MemoryPageOptions {
  bool ends_early = false;  // The window ends before the processes do.
  bool quotes_source = false;
};
nlohmann::json memory_json(const callgraph::Profile& profile, const MemoryPageOptions& options,
                           const std::set<callgraph::FunctionId>& in_page);

// The costs that only all threads together know, as one more tree to merge with theirs: what
// became of blocks, and bytes that a pool's own blocks took over.
nlohmann::json shared_tree_json(const callgraph::Profile& profile,
                                const std::vector<callgraph::Profile>& threads);

struct HeapLine {
  std::uint32_t file = 0;  // This and `function` are the heap's own.
  std::uint32_t line = 0;
  callgraph::FunctionId function = 0;
  callgraph::HeapCosts costs;
};

// Allocations by the lines on their call paths. A line that recurs on a path counts once.
std::vector<HeapLine> heap_costs_by_line(const callgraph::HeapProfile& heap);

}  // namespace ticktree::report
