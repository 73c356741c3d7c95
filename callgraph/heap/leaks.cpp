#include "callgraph/heap/leaks.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "callgraph/heap/paths.h"
#include "callgraph/rules/config_text.h"
#include "trace/error.h"

namespace ticktree::callgraph {
namespace {

using Verdict = Leak::Verdict;

// For each path, the index of the first suppression that matches one of its frames, or the count of
// suppressions if none does.
std::vector<std::size_t> match_paths(const HeapProfile& heap,
                                     const std::vector<Suppression>& suppressions) {
  std::vector<std::size_t> by_function;
  for (FunctionId id = 0; id < heap.functions.size(); ++id) {
    const auto match = std::ranges::find_if(suppressions, [&](const Suppression& suppression) {
      return suppression.pattern.matches(heap.functions[id]);
    });
    by_function.push_back(static_cast<std::size_t>(match - suppressions.begin()));
  }
  std::vector<std::size_t> by_path(heap.paths.size(), suppressions.size());
  for (PathId id = 1; id < by_path.size(); ++id)
    by_path[id] = std::min(by_path[heap.paths[id].caller], by_function[heap.paths[id].function]);
  return by_path;
}

Verdict verdict_of(Remainder remainder, const LeakQuery& query) {
  if (remainder == Remainder::kReachable) return Verdict::kReachable;
  return remainder == Remainder::kCutShort && !query.ends_early ? Verdict::kCutShort
                                                                : Verdict::kUnfreed;
}

Amount& sum_for(Verdict verdict, Leaks& leaks) {
  if (verdict == Verdict::kLost) return leaks.lost;
  if (verdict == Verdict::kUnfreed) return leaks.unfreed;
  return verdict == Verdict::kReachable ? leaks.reachable : leaks.cut_short;
}

}  // namespace

std::vector<Suppression> parse_suppressions(std::string_view text, const std::string& source) {
  std::vector<Suppression> suppressions;
  for (const ConfigLine& line : config_lines(text, source)) {
    const bool is_joined = line.keyword.starts_with("leak:");
    const std::string_view pattern =
        unquoted(is_joined ? std::string_view(line.text).substr(5) : line.rest);
    if ((!is_joined && line.keyword != "leak") || pattern.empty()) {
      throw Error(
          fmt::format("{}: a suppression is `leak PATTERN`, as in `leak Cache::*` or "
                      "`leak module:libfoo*`, not \"{}\".",
                      line.place, line.text.substr(0, 80)));
    }
    suppressions.push_back({Pattern(pattern), line.place});
  }
  return suppressions;
}

std::vector<PathId> merge_paths(const HeapProfile& heap, bool keeps_system) {
  std::map<std::tuple<PathId, FunctionId, std::uint32_t, std::uint32_t>, PathId> first;
  std::vector<PathId> merged(heap.paths.size());
  for (PathId id = 1; id < merged.size(); ++id) {
    const HeapPath& path = heap.paths[id];
    merged[id] = merged[path.caller];
    if (keeps_system || is_users(heap.functions[path.function]))
      merged[id] =
          first.try_emplace({merged[id], path.function, path.file, path.line}, id).first->second;
  }
  return merged;
}

Leaks find_leaks(const HeapProfile& heap, const LeakQuery& query) {
  Leaks leaks = {.suppressions = query.suppressions};
  leaks.has_verdict =
      query.ends_early || (std::ranges::any_of(heap.processes, &HeapProcess::has_exited) &&
                           std::ranges::none_of(heap.processes, &HeapProcess::spoils_verdict));
  const std::vector<std::size_t> suppressors = match_paths(heap, query.suppressions);
  const std::vector<PathId> merged = merge_paths(heap, query.shows_system);
  std::map<std::tuple<Verdict, PathId, std::uint32_t>, Leak> groups;
  const auto add = [&](const Origin& origin, Verdict verdict, Amount amount, Amount indirect) {
    if (!amount.blocks) return;
    const bool is_fault = verdict == Verdict::kLost || verdict == Verdict::kUnfreed;
    if (origin.is_system && !query.shows_system) {
      leaks.system += amount;
      if (verdict == Verdict::kLost) leaks.system_lost += amount;
    } else if (is_fault && suppressors[origin.path] < leaks.suppressions.size()) {
      leaks.suppressed += amount;
      leaks.suppressions[suppressors[origin.path]].matched += amount;
    } else {
      sum_for(verdict, leaks) += amount;
      if (!is_fault && !query.shows_reachable) return;
      const PathId path = merged[origin.path] ? merged[origin.path] : origin.path;
      Leak& leak =
          groups.try_emplace({verdict, path, origin.heap}, Leak{verdict, path, origin.heap})
              .first->second;
      leak.amount += amount;
      leak.indirect += indirect;
    }
  };
  for (const Origin& origin : heap.origins) {
    const HeapCosts& costs = origin.costs;
    add(origin, Verdict::kLost, costs.lost, costs.lost_indirectly);
    add(origin, verdict_of(origin.remainder, query),
        {costs.unfreed.blocks - costs.lost.blocks, costs.unfreed.bytes - costs.lost.bytes}, {});
  }
  for (const auto& [key, leak] : groups) leaks.listed.push_back(leak);
  std::ranges::stable_sort(leaks.listed, {}, [](const Leak& leak) {
    return std::pair(leak.verdict, ~leak.amount.bytes);
  });
  return leaks;
}

}  // namespace ticktree::callgraph
