#include "report/html/trees.h"

#include <algorithm>

namespace ticktree::report {

using callgraph::Nanoseconds;
using callgraph::NodeId;

NodeId PrunedTrees::node_for(std::size_t thread, NodeId parent, callgraph::FunctionId function) {
  callgraph::CallTree& tree = threads[thread].tree;
  if (!flattened) return tree.child(parent, function);
  if (const NodeId kept = tree.find_child(parent, function)) return kept;
  const NodeId above = tree.nodes[parent].parent;
  const bool is_flat = tree.nodes[above].function == small_calls;
  return tree.child(is_flat ? above : tree.child(parent, small_calls), function);
}

PrunedTrees prune_trees(const std::vector<callgraph::Profile>& threads,
                        callgraph::FunctionTable& functions, std::size_t budget) {
  std::vector<Nanoseconds> times;
  for (const callgraph::Profile& thread : threads) {
    for (const callgraph::Node& node : thread.tree.nodes) times.push_back(node.total.time);
  }
  PrunedTrees pruned = {.longest_flattened_ns = -1};
  if (times.size() > budget) {
    std::ranges::nth_element(times, times.begin() + static_cast<std::ptrdiff_t>(budget),
                             std::greater());
    pruned.longest_flattened_ns = times[budget];
  }
  pruned.small_calls = functions.intern(
      {.kind = callgraph::Kind::kSynthetic, .name = "(small calls)", .signature = "(small calls)"});

  for (const callgraph::Profile& thread : threads) {
    const std::vector<callgraph::Node>& nodes = thread.tree.nodes;
    auto& [tree, new_id] = pruned.threads.emplace_back();
    new_id.resize(nodes.size());
    tree.nodes[0].self = nodes[0].self;
    const auto is_light = [&](NodeId id) {
      return id && nodes[id].total.time <= pruned.longest_flattened_ns;
    };
    for (NodeId id = 1; id < nodes.size(); ++id) {
      const callgraph::Node& node = nodes[id];
      NodeId parent = new_id[node.parent];
      if (is_light(id)) {
        parent = is_light(node.parent) ? tree.nodes[parent].parent
                                       : tree.child(parent, pruned.small_calls);
        ++pruned.flattened;
      }
      new_id[id] = tree.child(parent, node.function);
      tree.nodes[new_id[id]].calls += node.calls;
      tree.nodes[new_id[id]].untimed_calls += node.untimed_calls;
      tree.nodes[new_id[id]].self += node.self;
    }
  }
  return pruned;
}

}  // namespace ticktree::report
