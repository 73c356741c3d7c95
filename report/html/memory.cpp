#include "report/html/memory.h"

#include <algorithm>

#include "callgraph/model/metrics.h"
#include "report/style/labels.h"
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
constexpr std::size_t kMostPlottedProcesses = 8;

Json leaks_json(const Profile& profile, const std::vector<Leak>& leaks,
                const std::set<FunctionId>& in_page) {
  const HeapProfile& heap = *profile.heap;
  const auto identity = [](const callgraph::Function& function) {
    return std::pair(function.signature, function.file);
  };
  std::map<std::pair<std::string, std::string>, FunctionId> recorded;
  for (const FunctionId id : in_page) recorded[identity(profile.function(id))] = id;

  Json list = Json::array();
  for (std::size_t i = 0; i < std::min(leaks.size(), kMostLeaks); ++i) {
    Json frames = Json::array();
    PathId at = leaks[i].path;
    for (; at && frames.size() < kMostFrames; at = heap.paths[at].caller) {
      const callgraph::HeapPath& frame = heap.paths[at];
      const callgraph::Function& function = heap.functions[frame.function];
      const std::string place =
          place_of({.module = function.module, .file = heap.files[frame.file], .line = frame.line});
      Json& json = frames.emplace_back(
          Json{{"name", function.name}, {"place", place}, {"system", function.is_system}});
      if (const auto found = recorded.find(identity(function)); found != recorded.end())
        json["func"] = found->second;
    }
    if (at) frames.push_back({{"name", "(and its callers)"}, {"place", ""}, {"system", false}});
    list.push_back({{"bytes", leaks[i].amount.bytes},
                    {"blocks", leaks[i].amount.blocks},
                    {"state", fate_of(leaks[i])},
                    {"path", frames}});
  }
  return list;
}

Json plots_json(const Profile& profile) {
  Json plots = Json::array();
  const auto& processes = profile.heap->processes;
  for (std::size_t i = 0; i < std::min(processes.size(), kMostPlottedProcesses); ++i) {
    const auto add = [&](std::string name, const std::vector<callgraph::HeapPoint>& samples) {
      if (samples.empty()) return;
      if (processes.size() > 1)
        name.append(" of ").append(process_label(profile.processes[processes[i].process]));
      Json& plot = plots.emplace_back(Json{{"name", name}, {"unit", "bytes"}});
      for (const callgraph::HeapPoint& sample : samples) {
        plot["at"].push_back(sample.at);
        plot["value"].push_back(sample.bytes);
      }
    };
    add("Live heap", processes[i].live);
    add("Resident size", processes[i].resident);
  }
  return plots;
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

Json memory_json(const Profile& profile, bool ends_early, const std::set<FunctionId>& in_page) {
  const HeapProfile& heap = *profile.heap;
  const callgraph::LeakQuery query = {.shows_reachable = true, .ends_early = ends_early};
  const callgraph::Leaks found = callgraph::find_leaks(heap, query);
  const std::vector<Leak>& leaks = found.listed;
  const Json figures = {
      {heap.processes.size() > 1 ? "Peaks, added up" : "Peak", heap.tags[0].peak_bytes, "bytes"},
      {"Allocated", heap.total.allocated.bytes, "bytes"},
      {"Allocations", heap.total.allocated.blocks, "count"},
      {"Temporary", heap.total.temporaries, "count"},
      {"Unfreed, with the system's", heap.total.unfreed.bytes, "bytes"}};
  return {{"verdict", leak_verdict(heap, found, query)},
          {"figures", figures},
          {"plots", plots_json(profile)},
          {"tables", tables_json(heap)},
          {"leaks", leaks_json(profile, leaks, in_page)},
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

std::map<std::pair<std::string, std::uint32_t>, callgraph::HeapCosts> heap_costs_by_line(
    const HeapProfile& heap) {
  // Depth first over the paths, since walking up from each would be quadratic in a deep recursion.
  std::vector<callgraph::HeapCosts> totals(heap.paths.size());
  for (const callgraph::Origin& origin : heap.origins) totals[origin.path] += origin.costs;
  callgraph::CallTree tree;
  tree.nodes.resize(heap.paths.size());
  for (auto id = static_cast<PathId>(heap.paths.size()); id-- > 1;) {
    totals[heap.paths[id].caller] += totals[id];
    tree.nodes[heap.paths[id].caller].children.push_back(id);
  }
  std::map<std::pair<std::string, std::uint32_t>, callgraph::HeapCosts> lines;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> open;
  tree.walk(
      [&](PathId id) {
        const callgraph::HeapPath& path = heap.paths[id];
        if (open[{path.file, path.line}]++ == 0)
          lines[{heap.files[path.file], path.line}] += totals[id];
      },
      [&](PathId id) {
        --open[{heap.paths[id].file, heap.paths[id].line}];
      });
  return lines;
}

}  // namespace ticktree::report
