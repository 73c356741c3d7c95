// Chooses what a drawn call graph shows. This is the one rule for it:
//
// - The functions with the highest score stay: the total, plus four times the self amount, since a
//   function that only passes its time on says less than one that spends it. After the first
//   twelve, one must also hold a fiftieth of an equal share of the whole.
// - An edge leads from a kept function to each nearest kept one below it.
// - The heaviest edges stay, four for every three functions allowed, and each function keeps its
//   heaviest caller however light that is. Ties go to the lower ids.
//
// The page applies it in report/web/model/graph_pruning.js, to the threads and range that its
// reader picks.
#pragma once

#include <cstdint>
#include <vector>

#include "callgraph/model/metrics.h"

namespace ticktree::callgraph {

// Recursion counts once in `total`.
struct GraphAmounts {
  std::uint64_t calls = 0;
  std::uint64_t self = 0;
  std::uint64_t total = 0;
};

struct GraphEdge {
  FunctionId caller;
  FunctionId callee;
  bool is_direct;  // Otherwise it stands for paths through pruned functions.

  auto operator<=>(const GraphEdge&) const = default;
};

// Both lists are by total, heaviest first.
struct PrunedGraph {
  std::vector<std::pair<FunctionId, GraphAmounts>> functions;
  std::vector<std::pair<GraphEdge, GraphAmounts>> edges;
  std::uint64_t total = 0;
  std::size_t function_count = 0;  // Before pruning.
  std::size_t edge_count = 0;      // Between the kept functions.
};

PrunedGraph prune_graph(const Profile& profile, const Metric& metric, std::size_t most_functions);

}  // namespace ticktree::callgraph
