#include "callgraph/answers/outliers.h"

#include <algorithm>

namespace ticktree::callgraph {

std::unordered_set<FunctionId> recursive_functions(const CallTree& tree) {
  std::unordered_set<FunctionId> recursive;
  std::unordered_map<FunctionId, std::size_t> open;
  tree.walk(
      [&](NodeId id) {
        if (open[tree.nodes[id].function]++) recursive.insert(tree.nodes[id].function);
      },
      [&](NodeId id) { --open[tree.nodes[id].function]; });
  return recursive;
}

std::vector<FunctionId> find_outliers(const Profile& profile, std::size_t most) {
  constexpr std::uint64_t kLeastCalls = 5;  // To have a usual one.
  constexpr Nanoseconds kTimesUsual = 3;
  constexpr Nanoseconds kAlwaysFelt = 1'000'000;
  const Nanoseconds run = profile.end_ns - profile.begin_ns;
  const std::unordered_set<FunctionId> recursive = recursive_functions(profile.tree);
  std::vector<std::pair<Nanoseconds, FunctionId>> found;
  for (const Row& row : profile.rows) {
    const Durations& durations = row.durations;
    if (durations.count() < kLeastCalls || row.untimed_calls || recursive.contains(row.function))
      continue;
    const Nanoseconds usual = durations.percentile(0.5);
    const Nanoseconds extra = durations.max() - usual;
    // The elapsed time has the profiler's cost in it, and a duration has not.
    const double with_cost = 1 + static_cast<double>(row.total.correction) /
                                     static_cast<double>(std::max<Nanoseconds>(row.total.time, 1));
    const bool is_whole_run =
        static_cast<double>(durations.max()) * with_cost > 0.95 * static_cast<double>(run);
    if (durations.max() / kTimesUsual > usual && extra > std::min(kAlwaysFelt, run / 100) &&
        !is_whole_run)
      found.emplace_back(-extra, row.function);
  }
  std::ranges::sort(found);
  std::vector<FunctionId> functions;
  for (std::size_t i = 0; i < std::min(most, found.size()); ++i)
    functions.push_back(found[i].second);
  return functions;
}

}  // namespace ticktree::callgraph
