#include "callgraph/samples/hot_spots.h"

#include <algorithm>
#include <cmath>

#include "symbolizer/names/names.h"

namespace ticktree::callgraph {
namespace {

template <typename Key>
std::vector<HotSpot> longest_first(std::map<Key, HotSpot>& spots) {
  std::vector<HotSpot> sorted;
  sorted.reserve(spots.size());
  for (auto& [key, spot] : spots) sorted.push_back(std::move(spot));
  std::ranges::stable_sort(sorted, std::greater(), &HotSpot::time);
  return sorted;
}

}  // namespace

void HotSpots::add(const LoadedProcess& process, std::uint32_t place, FunctionId function,
                   std::uint64_t samples, double ns) {
  const std::uint64_t address = process.journal.sites[place].hook.address - 1;
  const auto [entry, is_new] = instructions_.try_emplace({function, address});
  HotSpot& spot = entry->second;
  if (is_new) {
    spot = {function, process.call_file(place), process.call_line(place), address};
    // The innermost line that is the user's own.
    for (auto [body, end] = process.symbols.inlined.equal_range(place); body != end; ++body) {
      const std::string& file = process.symbols.files[body->second.file];
      if (body->second.line && !symbolizer::is_system_path(file))
        std::tie(spot.file, spot.line) = std::tie(file, body->second.line);
    }
  }
  spot.samples += samples;
  spot.time = capped_sum(spot.time, std::llround(std::min(ns, 1e18)));
}

void HotSpots::finish(Profile& profile) {
  std::map<std::tuple<std::string, std::uint32_t, FunctionId>, HotSpot> lines;
  for (const auto& [key, spot] : instructions_) {
    if (!spot.line) continue;
    HotSpot& line = lines
                        .try_emplace({spot.file, spot.line, spot.function},
                                     HotSpot{spot.function, spot.file, spot.line})
                        .first->second;
    line.samples += spot.samples;
    line.time = capped_sum(line.time, spot.time);
  }
  profile.hot_lines = longest_first(lines);
  profile.hot_instructions = longest_first(instructions_);
}

}  // namespace ticktree::callgraph
