// Keeps the threads' trees small enough for a browser.
//
// Over the budget, the lightest subtrees are flattened under a "(small calls)" node of their
// parent. Every function keeps its exact calls and self costs.
#pragma once

#include <vector>

#include "callgraph/model/profile.h"

namespace ticktree::report {

struct PrunedTree {
  callgraph::CallTree tree;               // Nodes have `calls` and `self` only.
  std::vector<callgraph::NodeId> new_id;  // By the original's nodes.
};

struct PrunedTrees {
  std::vector<PrunedTree> threads;
  std::size_t flattened = 0;  // Nodes.
  callgraph::Nanoseconds longest_flattened_ns = 0;
  callgraph::FunctionId small_calls = 0;

  // The node that a call from `parent` counts for. Adds one if there is none.
  callgraph::NodeId node_for(std::size_t thread, callgraph::NodeId parent,
                             callgraph::FunctionId function);
};

PrunedTrees prune_trees(const std::vector<callgraph::Profile>& threads,
                        callgraph::FunctionTable& functions, std::size_t budget = 100'000);

}  // namespace ticktree::report
