#include "report/html/memory.h"

#include <fmt/format.h>
#include <algorithm>
#include <tuple>

#include "callgraph/model/metrics.h"
#include "report/html/heap_plots.h"
#include "report/style/labels.h"
#include "report/style/source_file.h"
#include "report/style/units.h"
#include "report/text/memory.h"

namespace ticktree::report {
namespace {

using callgraph::FunctionId;
using callgraph::HeapProfile;
using callgraph::Leak;
using callgraph::NodeId;
using callgraph::PathId;
using callgraph::Profile;
using Json = nlohmann::json;

constexpr std::size_t kMostLeaks = 100;
constexpr std::size_t kMostFrames = 64;
constexpr std::size_t kMostHolders = 12;

// Call paths of the heap, and the source around each of their lines.
class FrameEncoder {
 public:
  FrameEncoder(const Profile& profile, const std::set<FunctionId>& in_page, bool quotes_source)
      : heap_(*profile.heap),
        recorded_(recorded_functions(profile, in_page)),
        quotes_source_(quotes_source) {}

  Json frame(FunctionId id, const std::string& file, std::uint32_t line) {
    const callgraph::Function& function = heap_.functions[id];
    Json json = {{"name", function.name},
                 {"place", place_of({.module = function.module, .file = file, .line = line})},
                 {"system", function.is_system}};
    if (recorded_[id]) json["func"] = recorded_[id];
    if (quotes_source_ && !function.is_system) add_excerpt(file, line, json);
    return json;
  }

  Json path(PathId at) {
    Json frames = Json::array();
    for (; at && frames.size() < kMostFrames; at = heap_.paths[at].caller) {
      const callgraph::HeapPath& step = heap_.paths[at];
      frames.push_back(frame(step.function, heap_.files[step.file], step.line));
    }
    if (at) frames.push_back({{"name", "(and its callers)"}, {"place", ""}, {"system", false}});
    return frames;
  }

 private:
  void add_excerpt(const std::string& file, std::uint32_t line, Json& frame) {
    constexpr std::uint32_t kAround = 2;
    constexpr std::size_t kLongestQuote = 200;
    const auto [entry, is_new] = files_.try_emplace(file);
    if (is_new) entry->second = read_lines(std::u8string(file.begin(), file.end()));
    const std::vector<std::string>& lines = entry->second;
    if (!line || line > lines.size()) return;
    const std::uint32_t first = line - std::min(line - 1, kAround);
    Json& excerpt = frame["excerpt"] = {{"first", first}, {"line", line}};
    for (std::size_t at = first; at <= std::min<std::size_t>(line + kAround, lines.size()); ++at)
      excerpt["text"].push_back(lines[at - 1].substr(0, kLongestQuote));
  }

  const HeapProfile& heap_;
  std::vector<FunctionId> recorded_;
  bool quotes_source_;
  std::map<std::string, std::vector<std::string>> files_;
};

Json leaks_json(const std::vector<Leak>& leaks, FrameEncoder& frames) {
  Json list = Json::array();
  for (std::size_t i = 0; i < std::min(leaks.size(), kMostLeaks); ++i) {
    list.push_back({{"bytes", leaks[i].amount.bytes},
                    {"blocks", leaks[i].amount.blocks},
                    {"state", fate_of(leaks[i])},
                    {"path", frames.path(leaks[i].path)}});
  }
  return list;
}

Json bad_frees_json(const HeapProfile& heap, FrameEncoder& frames) {
  Json list = Json::array();
  for (std::size_t i = 0; i < std::min(heap.bad_frees.size(), kMostLeaks); ++i) {
    const callgraph::BadFree& bad = heap.bad_frees[i];
    Json& json = list.emplace_back(Json{{"count", bad.count}, {"freed", frames.path(bad.freed)}});
    if (!bad.is_double) continue;
    json.update({{"bytes", bad.size},
                 {"firstFreed", frames.path(bad.first_freed)},
                 {"allocated", frames.path(bad.allocated)}});
  }
  return list;
}

Json holders_json(const HeapProfile& heap, FrameEncoder& frames) {
  std::map<FunctionId, std::uint64_t> sums;
  for (const callgraph::Origin& origin : heap.origins) {
    if (origin.costs.at_peak_bytes) sums[origin.owner] += origin.costs.at_peak_bytes;
  }
  std::vector<std::pair<FunctionId, std::uint64_t>> holders(sums.begin(), sums.end());
  std::ranges::stable_sort(holders, std::greater(), [](const auto& each) { return each.second; });
  holders.resize(std::min(holders.size(), kMostHolders));
  Json list = Json::array();
  for (const auto& [id, bytes] : holders)
    list.push_back({{"frame", frames.frame(id, heap.functions[id].file, 0)}, {"bytes", bytes}});
  return list;
}

Json figures_json(const Profile& profile) {
  const HeapProfile& heap = *profile.heap;
  const callgraph::HeapProcess& largest = *std::ranges::max_element(
      heap.processes, {}, [](const auto& process) { return process.peak.bytes; });
  const std::string when = "at " + time_text(largest.peak.at);
  const std::string who = process_label(profile.processes[largest.process]);
  const bool is_alone = heap.processes.size() == 1;
  return {{is_alone ? "Peak" : "Largest process's peak", largest.peak.bytes, "bytes",
           is_alone ? when : fmt::format("{}, in {}", when, who)},
          {"Allocated", heap.total.allocated.bytes, "bytes", ""},
          {"Allocations", heap.total.allocated.blocks, "count", ""},
          {"Temporary", heap.total.temporaries, "count", "freed at once"},
          {"Unfreed", heap.total.unfreed.bytes, "bytes", "with the system's"}};
}

Json group_table(const char* title, const HeapProfile& heap) {
  Json columns = Json::parse(
      R"([["Blocks", "count"], ["Allocated", "bytes"], ["Peak", "bytes"], ["Unfreed", "bytes"]])");
  if (heap.is_scanned()) columns.push_back(Json::array({"Lost", "bytes"}));
  return {{"title", title}, {"columns", columns}};
}

Json group_row(const std::string& name, std::size_t depth, const callgraph::HeapGroup& group,
               const HeapProfile& heap) {
  const callgraph::HeapCosts& costs = group.costs;
  Json values = {costs.allocated.blocks, costs.allocated.bytes, group.peak_bytes,
                 costs.unfreed.bytes};
  if (heap.is_scanned()) values.push_back(costs.lost.bytes);
  return {{"name", name}, {"depth", depth}, {"values", values}};
}

Json tables_json(const HeapProfile& heap) {
  Json tables = Json::array();
  if (heap.tags.size() > 1) {
    std::vector<std::vector<std::uint32_t>> children(heap.tags.size());
    for (std::uint32_t tag = 1; tag < heap.tags.size(); ++tag)
      children[heap.tags[tag].parent].push_back(tag);
    Json& table = tables.emplace_back(group_table("Tags", heap));
    for (std::vector<std::pair<std::uint32_t, std::size_t>> pending = {{0, 0}}; !pending.empty();) {
      const auto [tag, depth] = pending.back();
      pending.pop_back();
      table["rows"].push_back(
          group_row(tag ? heap.tags[tag].name : "(all)", depth, heap.tags[tag], heap));
      std::ranges::sort(children[tag], {}, [&](std::uint32_t child) {
        return heap.tags[child].costs.allocated.bytes;
      });
      for (const std::uint32_t child : children[tag]) pending.emplace_back(child, depth + 1);
    }
  }
  Json& table = tables.emplace_back(group_table("Heaps", heap));
  for (const callgraph::HeapGroup& group : heap.heaps)
    table["rows"].push_back(group_row(group.name, 0, group, heap));
  return tables;
}

}  // namespace

std::vector<FunctionId> recorded_functions(const Profile& profile,
                                           const std::set<FunctionId>& in_page) {
  const auto identity = [](const callgraph::Function& function) {
    return std::pair(function.signature, function.file);
  };
  std::map<std::pair<std::string, std::string>, FunctionId> by_identity;
  for (const FunctionId id : in_page) by_identity[identity(profile.function(id))] = id;
  std::vector<FunctionId> recorded(profile.heap->functions.size());
  for (FunctionId id = 0; id < recorded.size(); ++id) {
    const auto found = by_identity.find(identity(profile.heap->functions[id]));
    if (found != by_identity.end()) recorded[id] = found->second;
  }
  return recorded;
}

Json memory_json(const Profile& profile, const MemoryPageOptions& options,
                 const std::set<FunctionId>& in_page) {
  const HeapProfile& heap = *profile.heap;
  const callgraph::LeakQuery query = {.shows_reachable = true, .ends_early = options.ends_early};
  const callgraph::Leaks found = callgraph::find_leaks(heap, query);
  const std::vector<Leak>& leaks = found.listed;
  FrameEncoder frames(profile, in_page, options.quotes_source);
  return {{"verdict", leak_verdict(heap, found, query)},
          {"figures", figures_json(profile)},
          {"plots", summed_heap_plots(profile)},
          {"processPlots", largest_heap_plots(profile)},
          {"tables", tables_json(heap)},
          {"atPeak", heap.total.at_peak_bytes},
          {"holders", holders_json(heap, frames)},
          {"badFrees", bad_frees_json(heap, frames)},
          {"badFreesLeftOut", heap.bad_frees.size() - std::min(heap.bad_frees.size(), kMostLeaks)},
          {"leaks", leaks_json(leaks, frames)},
          {"leaksLeftOut", leaks.size() - std::min(leaks.size(), kMostLeaks)}};
}

Json shared_tree_json(const Profile& profile, const std::vector<Profile>& threads) {
  const std::vector<callgraph::Metric> metrics = metrics_of(profile);
  callgraph::CallTree merged;
  std::vector<std::vector<std::int64_t>> rest(metrics.size());  // By metric and node.
  const auto add = [&](const callgraph::CallTree& tree, std::int64_t sign) {
    std::vector<NodeId> ids(tree.nodes.size());
    for (NodeId id = 0; id < ids.size(); ++id) {
      const callgraph::Node& node = tree.nodes[id];
      if (id) ids[id] = merged.child(ids[node.parent], node.function);
      for (std::size_t i = 0; i < metrics.size(); ++i) {
        rest[i].resize(merged.nodes.size());
        if (metrics[i].unit == callgraph::Unit::kBytes || !metrics[i].is_by_thread)
          rest[i][ids[id]] += sign * static_cast<std::int64_t>(metrics[i].self(node));
      }
    }
  };
  add(profile.tree, 1);
  for (const Profile& thread : threads) add(thread.tree, -1);

  std::vector<bool> is_needed(merged.nodes.size());
  is_needed[0] = true;
  for (std::size_t id = merged.nodes.size(); id-- > 1;) {
    if (is_needed[id] ||
        std::ranges::any_of(rest, [id](const auto& column) { return column[id] != 0; })) {
      is_needed[id] = is_needed[merged.nodes[id].parent] = true;
    }
  }
  Json json;
  std::vector<std::size_t> new_id(merged.nodes.size());
  for (NodeId id = 0; id < merged.nodes.size(); ++id) {
    if (!is_needed[id]) continue;
    new_id[id] = json["parent"].size();
    json["parent"].push_back(new_id[merged.nodes[id].parent]);
    json["func"].push_back(merged.nodes[id].function);
    for (std::size_t i = 0; i < metrics.size(); ++i) json["self"][i].push_back(rest[i][id]);
  }
  return json;
}

std::vector<HeapLine> heap_costs_by_line(const HeapProfile& heap) {
  // Depth first over the paths, since walking up from each would be quadratic in a deep recursion.
  std::vector<callgraph::HeapCosts> totals(heap.paths.size());
  for (const callgraph::Origin& origin : heap.origins) totals[origin.path] += origin.costs;
  callgraph::CallTree tree;
  tree.nodes.resize(heap.paths.size());
  for (auto id = static_cast<PathId>(heap.paths.size()); id-- > 1;) {
    totals[heap.paths[id].caller] += totals[id];
    tree.nodes[heap.paths[id].caller].children.push_back(id);
  }
  std::map<std::tuple<std::uint32_t, std::uint32_t, FunctionId>, callgraph::HeapCosts> sums;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> open;
  tree.walk(
      [&](PathId id) {
        const callgraph::HeapPath& path = heap.paths[id];
        if (open[{path.file, path.line}]++ == 0)
          sums[{path.file, path.line, path.function}] += totals[id];
      },
      [&](PathId id) {
        --open[{heap.paths[id].file, heap.paths[id].line}];
      });
  std::vector<HeapLine> lines;
  lines.reserve(sums.size());
  for (const auto& [key, costs] : sums)
    lines.push_back({std::get<0>(key), std::get<1>(key), std::get<2>(key), costs});
  return lines;
}

}  // namespace ticktree::report
