#include "callgraph/answers/graph_pruning.h"

#include <algorithm>
#include <map>
#include <set>

namespace ticktree::callgraph {
namespace {

constexpr double kSelfCountsExtra = 4;
constexpr std::size_t kAlwaysKept = 12;
constexpr double kLeastOfEqualShare = 0.02;

struct OpenAmounts : GraphAmounts {
  void enter(const Node& node, const Metric& metric, std::uint64_t node_total) {
    calls += node.calls;
    self += metric.self(node);
    if (open++ == 0) total += node_total;
  }

  std::uint32_t open = 0;
};

template <typename Key, typename Score>
std::vector<std::pair<Key, GraphAmounts>> highest_first(const std::map<Key, OpenAmounts>& all,
                                                        Score score) {
  std::vector<std::pair<Key, GraphAmounts>> sorted(all.begin(), all.end());
  std::ranges::stable_sort(sorted, std::greater(),
                           [&](const auto& entry) { return std::invoke(score, entry.second); });
  return sorted;
}

std::map<GraphEdge, OpenAmounts> edges_between(const CallTree& tree, const Metric& metric,
                                               const std::vector<std::uint64_t>& totals,
                                               const std::map<FunctionId, OpenAmounts>& kept) {
  std::map<GraphEdge, OpenAmounts> edges;
  std::vector<FunctionId> callers;
  std::vector<OpenAmounts*> entered;
  tree.walk(
      [&](NodeId id) {
        const Node& node = tree.nodes[id];
        if (!kept.contains(node.function)) return;
        if (!callers.empty()) {
          const bool is_direct = callers.back() == tree.nodes[node.parent].function;
          entered.push_back(&edges[{callers.back(), node.function, is_direct}]);
          entered.back()->enter(node, metric, totals[id]);
        }
        callers.push_back(node.function);
      },
      [&](NodeId id) {
        if (!kept.contains(tree.nodes[id].function)) return;
        callers.pop_back();
        if (callers.empty()) return;
        --entered.back()->open;
        entered.pop_back();
      });
  return edges;
}

}  // namespace

PrunedGraph prune_graph(const Profile& profile, const Metric& metric, std::size_t most_functions) {
  const std::vector<Node>& nodes = profile.tree.nodes;
  const std::vector<std::uint64_t> totals = totals_of(profile.tree, metric);
  std::map<FunctionId, OpenAmounts> functions;
  profile.tree.walk(
      [&](NodeId id) { functions[nodes[id].function].enter(nodes[id], metric, totals[id]); },
      [&](NodeId id) { --functions[nodes[id].function].open; });
  PrunedGraph graph = {.total = totals[0], .function_count = functions.size()};
  const auto ranked = highest_first(functions, [](const GraphAmounts& amounts) {
    return static_cast<double>(amounts.total) +
           kSelfCountsExtra * static_cast<double>(amounts.self);
  });
  const double least =
      kLeastOfEqualShare * static_cast<double>(graph.total) / static_cast<double>(most_functions);
  for (std::size_t i = 0; i < ranked.size(); ++i) {
    const bool is_slight = i >= kAlwaysKept && static_cast<double>(ranked[i].second.total) <= least;
    if (i >= most_functions || is_slight) functions.erase(ranked[i].first);
  }
  graph.functions = highest_first(functions, &GraphAmounts::total);

  const auto edges = edges_between(profile.tree, metric, totals, functions);
  graph.edge_count = edges.size();
  std::set<FunctionId> reached;
  for (const auto& [edge, amounts] : highest_first(edges, &GraphAmounts::total)) {
    const bool is_first = edge.caller != edge.callee && reached.insert(edge.callee).second;
    if (is_first || graph.edges.size() < most_functions * 4 / 3)
      graph.edges.emplace_back(edge, amounts);
  }
  return graph;
}

}  // namespace ticktree::callgraph
