#include "report/html/data.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <set>
#include <span>

#include "callgraph/answers/outliers.h"
#include "callgraph/model/interval.h"
#include "callgraph/model/metrics.h"
#include "report/html/encoding.h"
#include "report/html/listings.h"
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
constexpr std::size_t kMostOutliers = 6;

std::string exact_text(format::Number number) {
  if (number.type == format::NumberType::kFloat) return fmt::format("{}", number.to_double());
  if (number.type == format::NumberType::kSigned)
    return std::to_string(format::unzigzag(number.bits));
  return std::to_string(number.bits);
}

// By Linux's numbers, wherever the trace is read.
std::string signal_name(int number) {
  constexpr std::array kNames = {"HUP",  "INT",  "QUIT", "ILL",  "TRAP", "ABRT", "BUS", "FPE",
                                 "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM", "TERM"};
  const auto index = static_cast<std::size_t>(number - 1);
  return index < kNames.size() ? fmt::format("SIG{}", kNames[index])
                               : fmt::format("signal {}", number);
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

class ReportEncoder {
 public:
  explicit ReportEncoder(const PageData& data)
      : data_(data),
        profile_(data.profile),
        weights_(metrics_of(profile_)),
        recursive_(callgraph::recursive_functions(profile_.tree)) {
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
                   {"hasTimeline", data_.has_timeline},
                   {"outliers", callgraph::find_outliers(profile_, kMostOutliers)},
                   {"arguments", data_.options.source_arguments},
                   {"window", data_.options.window_arguments}};
    report["processes"] = column(profile_.processes, [](const callgraph::ProcessInfo& process) {
      return Json{{"pid", process.pid}, {"program", process.program}, {"command", process.command}};
    });
    report["weights"] = column(weights_, [](const callgraph::Metric& weight) {
      return Json{{"key", weight.key},
                  {"label", weight.label},
                  {"unit", unit_name(weight.unit)},
                  {"byThread", weight.is_by_thread}};
    });
    report["threads"] = Json::array();
    for (std::size_t i = 0; i < data_.threads.size(); ++i) report["threads"].push_back(thread(i));
    report["endings"] = column(data_.endings, [this](const auto& each) { return ending(each); });
    if (profile_.heap || profile_.has_before) {
      report["shared"] = shared_tree_json(profile_, data_.threads);
      for (const Json& function : report["shared"]["func"])
        used_.insert(function.get<FunctionId>());
      if (profile_.heap)
        report["memory"] =
            memory_json(profile_, {data_.ends_early, data_.sources.has_value()}, used_);
    }
    if (profile_.waits) report["waits"] = waits_json(profile_, used_);
    Listings listings(profile_, data_.sources ? &*data_.sources : nullptr, used_);
    for (FunctionId id = 0; id < profile_.functions->size(); ++id)
      report["functions"].push_back(function(id, listings));
    add_labels(report["functions"]);
    report["files"] = listings.take_files();
    report["diagnostics"] = diagnostics();
    return report;
  }

 private:
  Json ending(const callgraph::ProcessEnding& ended) const {
    constexpr std::size_t kMostOpenCalls = 64;
    Json json = {{"process", ended.process}, {"cutShort", ended.is_cut_short}};
    if (ended.status) json["status"] = *ended.status;
    if (ended.signal()) json["signal"] = signal_name(ended.signal());
    if (!ended.last_calls) return json;
    const callgraph::LastCalls& last = *ended.last_calls;
    const auto thread = std::ranges::find_if(data_.threads, [&](const Profile& each) {
      return each.threads[0].process == ended.process &&
             each.threads[0].stream == last.thread.stream;
    });
    // Filters may have left out the thread, or the end of the run.
    if (thread == data_.threads.end() ||
        !std::ranges::all_of(last.open, [this](FunctionId id) { return used_.contains(id); }))
      return json;
    json["last"] = {
        {"thread", thread - data_.threads.begin()},
        {"certain", last.is_certain},
        {"at", last.innermost_begin_ns},
        {"depth", last.open.size()},
        {"open", column(std::span(last.open).last(std::min(last.open.size(), kMostOpenCalls)),
                        std::identity())}};
    return json;
  }

  Json thread(std::size_t index) {
    const callgraph::ThreadInfo& info = data_.threads[index].threads[0];
    const PrunedTree& pruned = data_.trees.threads[index];
    const auto& nodes = pruned.tree.nodes;
    Json json = {{"name", info.name},     {"id", info.thread_id},   {"process", info.process},
                 {"stream", info.stream}, {"begin", info.begin_ns}, {"end", info.end_ns}};
    for (const callgraph::Node& node : nodes) used_.insert(node.function);
    json["parent"] = column(nodes, &callgraph::Node::parent);
    json["func"] = column(nodes, &callgraph::Node::function);
    json["self"] = column(weights_, [&](const callgraph::Metric& weight) {
      return column(nodes, [&](const callgraph::Node& node) { return weight.self(node); });
    });
    std::set<callgraph::NodeId> shared_out;
    const auto& original = data_.threads[index].tree.nodes;
    for (callgraph::NodeId id = 0; id < original.size(); ++id) {
      if (original[id].has_shared_calls) shared_out.insert(pruned.new_id[id]);
    }
    json["sharedOut"] = shared_out;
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

  Json function(FunctionId id, Listings& listings) const {
    const callgraph::Function& function = profile_.function(id);
    // What rules and filters left out is not passed on with the page.
    if (!used_.contains(id)) return {{"kind", "unused"}, {"name", ""}};
    Json json = {{"kind", callgraph::kind_name(function.kind)}, {"name", function.name}};
    if (!function.signature.empty() && function.signature != function.name)
      json["signature"] = function.signature;
    if (!function.module.empty()) json["module"] = function.module;
    if (!function.file.empty())
      json.update({{"file", listings.file_index(function.file)}, {"line", function.line}});
    listings.describe_instance(id, json);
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
    if (recursive_.contains(id)) json["recursive"] = true;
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
  std::unordered_set<FunctionId> recursive_;
  std::set<FunctionId> used_;
  std::map<std::pair<FunctionId, std::uint64_t>, std::uint64_t> samples_at_;  // By address.
};

}  // namespace

PageData::PageData(callgraph::Recording& recording, const callgraph::Query& query,
                   const ViewOptions& view_options, const callgraph::Profiles& profiles)
    : profile(profiles.merged),
      threads(profiles.threads),
      options(view_options),
      trees(prune_trees(threads, *recording.functions)),
      endings(callgraph::find_bad_endings(recording, query)),
      has_timeline(recording.has_timeline()),
      ends_early(query.to_ns.has_value()) {
  if (!options.omits_source) sources = read_sources(profile, recording.origin_unix_ns);
}

Json report_json(const PageData& data) { return ReportEncoder(data).encode(); }

}  // namespace ticktree::report
