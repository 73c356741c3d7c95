#include "report/exports/stacks.h"

namespace ticktree::report {

using callgraph::NodeId;

void for_each_stack(const callgraph::Profile& profile, const StackVisitor& visit) {
  callgraph::CallTree stacks;
  std::vector<NodeId> parents = {0};  // In `stacks`, for the children of each open node.
  std::vector<std::uint32_t> open(profile.functions->size());
  profile.tree.walk(
      [&](NodeId id) {
        const callgraph::Node& node = profile.tree.nodes[id];
        const NodeId copy = stacks.child(parents.back(), node.function);
        stacks.nodes[copy].calls += node.calls;
        stacks.nodes[copy].self += node.self;
        const bool repeats = open[node.function]++ > 0 && parents.size() >= kDeepestRecursion;
        parents.push_back(repeats ? parents.back() : copy);
      },
      [&](NodeId id) {
        --open[profile.tree.nodes[id].function];
        parents.pop_back();
      });

  for (NodeId id = 1; id < stacks.nodes.size(); ++id)
    stacks.nodes[stacks.nodes[id].parent].children.push_back(id);
  std::vector<callgraph::FunctionId> stack;
  // The root has costs of its own: allocations made outside any recorded call.
  visit({callgraph::FunctionTable::kRoot}, profile.tree.nodes[0]);
  stacks.walk(
      [&](NodeId id) {
        stack.push_back(stacks.nodes[id].function);
        visit(stack, stacks.nodes[id]);
      },
      [&](NodeId /*id*/) { stack.pop_back(); });
}

}  // namespace ticktree::report
