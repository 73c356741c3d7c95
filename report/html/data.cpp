#include "report/html/data.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "callgraph/model/interval.h"
#include "callgraph/model/metrics.h"
#include "report/html/memory.h"
#include "report/html/waits.h"
#include "report/style/columns.h"
#include "report/style/labels.h"
#include "report/style/units.h"

namespace ticktree::report {
namespace {

using callgraph::FunctionId;
using callgraph::Nanoseconds;
using callgraph::Profile;
using Json = nlohmann::json;

constexpr std::size_t kLongestLabel = 52;

// Names and source need not be valid UTF-8.
std::string dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

template <typename Items, typename Get>
Json column(const Items& items, Get get) {
  Json values = Json::array();
  for (const auto& item : items) values.push_back(std::invoke(get, item));
  return values;
}

// The differences between start times, which compress far better than the times themselves.
template <typename Items>
Json begin_differences(const Items& items) {
  Nanoseconds previous = 0;
  Json values = Json::array();
  for (const auto& item : items)
    values.push_back(item.begin_ns - std::exchange(previous, item.begin_ns));
  return values;
}

std::string exact_text(format::Number number) {
  if (number.type == format::NumberType::kFloat) return fmt::format("{}", number.to_double());
  if (number.type == format::NumberType::kSigned)
    return std::to_string(format::unzigzag(number.bits));
  return std::to_string(number.bits);
}

Json durations_json(const callgraph::Durations& durations) {
  return {{"min", durations.min()},
          {"p50", durations.percentile(0.5)},
          {"p99", durations.percentile(0.99)},
          {"max", durations.max()},
          {"buckets", column(durations.buckets(), [](const auto& bucket) {
             return Json::array({bucket.duration, bucket.count});
           })}};
}

Json plot_json(const std::string& name, const std::vector<Point>& points) {
  return {
      {"name", name}, {"at", column(points, &Point::at)}, {"value", column(points, &Point::value)}};
}

class ReportEncoder {
 public:
  explicit ReportEncoder(const PageData& data)
      : data_(data), profile_(data.profile), weights_(metrics_of(profile_)) {
    for (const callgraph::HotSpot& spot : profile_.hot_instructions)
      samples_at_[{spot.function, spot.address}] += spot.samples;
  }

  Json encode() {
    Json report = {{"begin", profile_.begin_ns},
                   {"end", profile_.end_ns},
                   {"calls", profile_.calls},
                   {"correction", profile_.total().correction},
                   {"slowdown", profile_.slowdown},
                   {"mostlyIdle", is_mostly_idle(profile_)},
                   {"raw", profile_.is_raw},
                   {"hasSource", data_.sources.has_value()},
                   {"hasTimeline", data_.timeline.has_value()}};
    report["processes"] = column(profile_.processes, [](const callgraph::ProcessInfo& process) {
      Json json = {
          {"pid", process.pid}, {"program", process.program}, {"command", process.command}};
      if (process.exit_status) json["exitStatus"] = *process.exit_status;
      return json;
    });
    report["weights"] = column(weights_, [](const callgraph::Metric& weight) {
      return Json{{"key", weight.key},
                  {"label", weight.label},
                  {"unit", unit_name(weight.unit)},
                  {"byThread", weight.is_by_thread}};
    });
    report["threads"] = Json::array();
    for (std::size_t i = 0; i < data_.threads.size(); ++i) report["threads"].push_back(thread(i));
    if (profile_.heap || profile_.has_before) {
      report["shared"] = shared_tree_json(profile_, data_.threads);
      for (const Json& function : report["shared"]["func"])
        used_.insert(function.get<FunctionId>());
      if (profile_.heap) report["memory"] = memory_json(profile_, data_.ends_early, used_);
    }
    if (profile_.waits) report["waits"] = waits_json(profile_, used_);
    if (data_.timeline) {
      for (const PlacedMarker& marker : data_.timeline->markers) used_.insert(marker.name);
    }
    for (FunctionId id = 0; id < profile_.functions->size(); ++id)
      report["functions"].push_back(function(id));
    add_labels(report["functions"]);
    add_call_lines();
    add_block_lines();
    add_hot_lines();
    if (profile_.heap) add_heap_lines();
    report["files"] = std::move(files_);
    report["diagnostics"] = diagnostics();
    return report;
  }

 private:
  Json thread(std::size_t index) {
    const callgraph::ThreadInfo& info = data_.threads[index].threads[0];
    const PrunedTree& pruned = data_.trees.threads[index];
    const auto& nodes = pruned.tree.nodes;
    Json json = {{"name", info.name},
                 {"id", info.thread_id},
                 {"process", info.process},
                 {"begin", info.begin_ns},
                 {"end", info.end_ns}};
    for (const callgraph::Node& node : nodes) used_.insert(node.function);
    json["parent"] = column(nodes, &callgraph::Node::parent);
    json["func"] = column(nodes, &callgraph::Node::function);
    json["self"] = column(weights_, [&](const callgraph::Metric& weight) {
      return column(nodes, [&](const callgraph::Node& node) { return weight.self(node); });
    });
    json["notes"] = column(data_.threads[index].notes, [&](const callgraph::Note& note) {
      const format::ValueTotals& totals = note.totals;
      used_.insert(note.function);
      Json entry = {{"func", note.function},
                    {"node", pruned.new_id[note.node]},
                    {"count", totals.count},
                    {"lastAt", totals.last_time}};
      if (profile_.function(note.function).kind == callgraph::Kind::kValue) {
        entry.update({{"min", exact_text(totals.min)},
                      {"max", exact_text(totals.max)},
                      {"last", exact_text(totals.last)}});
      }
      return entry;
    });
    return json;
  }

  Json function(FunctionId id) {
    const callgraph::Function& function = profile_.function(id);
    // What rules and filters left out is not passed on with the page.
    if (!used_.contains(id)) return {{"kind", "unused"}, {"name", ""}};
    Json json = {{"kind", callgraph::kind_name(function.kind)}, {"name", function.name}};
    if (!function.signature.empty() && function.signature != function.name)
      json["signature"] = function.signature;
    if (!function.module.empty()) json["module"] = function.module;
    if (!function.file.empty())
      json.update({{"file", file_index(function.file)}, {"line", function.line}});
    if (function.is_system) json["system"] = true;
    const callgraph::Row* row = profile_.row_of(id);
    if (function.is_inlined) json["inlined"] = true;
    if (!profile_.has_calls(id)) json["onlySampled"] = true;
    if (row && !profile_.is_raw) {
      const callgraph::Interval interval = self_interval(profile_, *row);
      json["interval"] = {interval.low, interval.high};
      if (is_rough(row->self.time, interval)) json["rough"] = true;
    }
    if (row && has_rough_durations(profile_, *row)) json["roughDurations"] = true;
    if (row && is_rough(row->total)) json["roughTotal"] = true;
    if (profile_.is_muted(id)) json["muted"] = true;
    if (profile_.is_undercounted(id)) json["undercounted"] = true;
    if (row && row->durations.count()) json["durations"] = durations_json(row->durations);
    if (data_.sources && data_.sources->last_lines.contains(id))
      json["lastLine"] = data_.sources->last_lines.at(id);
    if (data_.code.contains(id)) json["code"] = machine_code(id);
    return json;
  }

  // A sample in a library that is folded into a call is at that call's last byte.
  Json machine_code(FunctionId id) const {
    const std::vector<Instruction>& code = data_.code.at(id);
    const callgraph::Function& function = profile_.function(id);
    Json list = Json::array();
    for (std::size_t i = 0; i < code.size(); ++i) {
      const std::uint64_t end =
          i + 1 < code.size() ? code[i + 1].address : function.address + function.size;
      std::uint64_t samples = 0;
      for (auto spot = samples_at_.lower_bound({id, code[i].address});
           spot != samples_at_.end() && spot->first < std::pair(id, end); ++spot)
        samples += spot->second;
      list.push_back({fmt::format("{:x}", code[i].address), code[i].text, code[i].line, samples});
    }
    return list;
  }

  // Gives a function a label if its name is too long to show, or is not unique.
  void add_labels(Json& functions) const {
    const Labels labels(*profile_.functions, {used_.begin(), used_.end()}, kLongestLabel);
    for (const FunctionId id : used_) {
      const callgraph::Function& function = profile_.function(id);
      if (function.kind == callgraph::Kind::kFunction && labels[id] != function.name)
        functions[id]["label"] = labels[id];
    }
  }

  std::size_t file_index(const std::string& path) {
    const auto [entry, is_new] = file_indexes_.try_emplace(path, files_.size());
    if (!is_new) return entry->second;
    Json& json = files_.emplace_back(Json{{"path", path}, {"lines", Json::object()}});
    if (data_.sources && data_.sources->files.contains(path)) {
      const Sources::File& file = data_.sources->files.at(path);
      json["changed"] = file.has_changed;
      for (const auto& [line, text] : file.lines) json["text"][std::to_string(line)] = text;
    }
    return entry->second;
  }

  // Null for a line whose text is not in the page.
  Json* line_entry(const std::string& path, std::uint32_t line) {
    if (!data_.sources) return nullptr;
    const auto file = data_.sources->files.find(path);
    if (file == data_.sources->files.end() || !file->second.lines.contains(line)) return nullptr;
    const std::size_t index = file_index(path);
    return &files_[index]["lines"][std::to_string(line)];
  }

  static void add_cost(Json& line, const char* weight, std::uint64_t amount) {
    Json& sum = line["costs"][weight];
    sum = amount + (sum.is_null() ? 0 : sum.get<std::uint64_t>());
  }

  void add_call_lines() {
    for (const callgraph::CallLine& call : profile_.call_lines) {
      Json* line = used_.contains(call.callee) ? line_entry(call.file, call.line) : nullptr;
      if (!line) continue;
      add_cost(*line, "time", static_cast<std::uint64_t>(call.total_ns));
      add_cost(*line, "calls", call.calls);
      (*line)["callees"].push_back(call.callee);
    }
  }

  void add_block_lines() {
    for (const auto& [place, block] : profile_.lines) {
      Json* line = line_entry(place.first, place.second);
      if (!line) continue;
      add_cost(*line, "hits", block.hits);
      add_cost(*line, "own", static_cast<std::uint64_t>(block.time));
    }
  }

  void add_hot_lines() {
    for (const callgraph::HotSpot& spot : profile_.hot_lines) {
      Json* line = line_entry(spot.file, spot.line);
      if (!line) continue;
      add_cost(*line, "sampled", static_cast<std::uint64_t>(spot.time));
      add_cost(*line, "samples", spot.samples);
    }
  }

  void add_heap_lines() {
    for (const auto& [place, costs] : heap_costs_by_line(*profile_.heap)) {
      Json* line = line_entry(place.first, place.second);
      if (!line) continue;
      add_cost(*line, "allocations", costs.allocated.blocks);
      add_cost(*line, "allocated", costs.allocated.bytes);
      add_cost(*line, "peak", costs.at_peak_bytes);
      add_cost(*line, "unfreed", costs.unfreed.bytes);
      add_cost(*line, "lost", costs.lost.bytes);
    }
  }

  Json diagnostics() const {
    Json list = column(profile_.diagnostics.entries(), [](const trace::Diagnostics::Entry& entry) {
      return Json{{"message", entry.message}, {"loss", entry.severity == format::Severity::kLoss}};
    });
    if (data_.trees.flattened) {
      list.push_back({{"loss", false},
                      {"message", fmt::format("{} call paths of at most {} each are flattened "
                                              "under (small calls). Calls and self "
                                              "costs are exact; totals and callers lack those "
                                              "paths. `ticktree tree` has them all.",
                                              trace::with_commas(data_.trees.flattened),
                                              time_text(data_.trees.longest_flattened_ns))}});
    }
    return list;
  }

  const PageData& data_;
  const Profile& profile_;
  std::vector<callgraph::Metric> weights_;
  std::set<FunctionId> used_;
  std::map<std::pair<FunctionId, std::uint64_t>, std::uint64_t> samples_at_;  // By address.
  Json files_ = Json::array();
  std::map<std::string, std::size_t> file_indexes_;
};

Json track_json(const Track& track, bool has_allocations) {
  Json json;
  Json& spans = json["spans"];
  spans["begin"] = begin_differences(track.spans);
  spans["length"] =
      column(track.spans, [](const Span& span) { return span.end_ns - span.begin_ns; });
  spans["overhead"] = column(track.spans, [](const Span& span) {
    return std::max<Nanoseconds>(span.end_ns - span.begin_ns - span.duration_ns, 0);
  });
  spans["depth"] = column(track.spans, &Span::depth);
  spans["func"] = column(track.spans, &Span::function);
  json["gaps"] = column(track.gaps, [](const callgraph::Gap& gap) {
    return Json::array({gap.begin_ns, gap.end_ns});
  });
  Json& cells = json["cells"];
  cells["begin"] = begin_differences(track.cells);
  cells["node"] = column(track.cells, &Cell::node);
  cells["self"].push_back(column(track.cells, &Cell::time));
  cells["self"].push_back(column(track.cells, &Cell::calls));
  if (has_allocations) {
    cells["self"].push_back(column(track.cells, &Cell::allocations));
    cells["self"].push_back(column(track.cells, &Cell::allocated_bytes));
  }
  return json;
}

}  // namespace

std::string report_json(const PageData& data) { return dump(ReportEncoder(data).encode()); }

std::string timeline_json(const PageData& data) {
  const ThinnedTimeline& timeline = *data.timeline;
  const bool has_allocations = data.profile.has_allocations;
  Json json = {{"grain", timeline.grain_ns},
               {"calls", timeline.calls},
               {"slice", timeline.slice_ns},
               {"cuts", timeline.cuts},
               {"pointsLeftOut", timeline.points_left_out},
               {"markersLeftOut", timeline.markers_left_out}};
  json["weights"] = has_allocations ? Json::array({"time", "calls", "allocations", "allocated"})
                                    : Json::array({"time", "calls"});
  json["tracks"] = Json::array();
  for (std::size_t i = 0; i < timeline.tracks.size(); ++i) {
    json["tracks"].push_back(track_json(timeline.tracks[i], has_allocations));
  }
  json["plots"] = column(timeline.plots, [&](const auto& plot) {
    return plot_json(data.profile.function(plot.first).name, plot.second);
  });
  json["markers"] = column(timeline.markers, [](const PlacedMarker& marker) {
    Json entry = {{"func", marker.name}, {"at", marker.at}, {"thread", marker.thread}};
    if (marker.color >= 0) entry["color"] = fmt::format("#{:06x}", marker.color);
    return entry;
  });
  return dump(json);
}

}  // namespace ticktree::report
