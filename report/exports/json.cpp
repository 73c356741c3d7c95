// The JSON report. Scripts depend on its fields: add, but never rename or remove. A field that was
// not measured is absent.
#include <fmt/format.h>

#include "callgraph/model/interval.h"
#include "report/exports/exports.h"
#include "report/exports/json_calls.h"
#include "report/exports/json_heap.h"
#include "report/exports/json_list.h"
#include "report/exports/json_waits.h"

namespace ticktree::report {
namespace {

using callgraph::Profile;

Json number_json(format::Number number) {
  if (number.type == format::NumberType::kFloat) return number.to_double();
  return number.type == format::NumberType::kSigned ? Json(format::unzigzag(number.bits))
                                                    : Json(number.bits);
}

Json function_json(const Profile& profile, const callgraph::Row& row) {
  const callgraph::Function& function = profile.function(row.function);
  Json json = {{"id", &row - profile.rows.data()},
               {"kind", kind_name(function.kind)},
               {"name", function.name},
               {"signature", function.signature}};
  if (!function.module.empty()) json["module"] = function.module;
  if (!function.file.empty()) json["file"] = function.file;
  if (function.line) json["line"] = function.line;
  if (function.is_inlined) json["inlined"] = true;
  if (profile.has_calls(row.function)) json["calls"] = row.calls;
  if (row.untimed_calls) {
    json["muted"] = true;
    json["timed_calls"] = row.calls - row.untimed_calls;
    json["calls_are_lower_bound"] = profile.is_undercounted(row.function);
  }
  json["self_ns"] = row.self.time;
  const callgraph::Interval interval = self_interval(profile, row);
  json["self_low_ns"] = interval.low;
  json["self_high_ns"] = interval.high;
  json["total_ns"] = row.total.time;
  if (!profile.is_raw) json["subtracted_ns"] = row.self.correction;
  if (const callgraph::Durations& durations = row.durations; durations.count()) {
    json["min_ns"] = durations.min();
    json["mean_ns"] = durations.mean();
    json["p50_ns"] = durations.percentile(0.5);
    json["p99_ns"] = durations.percentile(0.99);
    json["max_ns"] = durations.max();
    if (has_rough_durations(profile, row)) json["durations_are_rough"] = true;
  }
  for (const callgraph::Metric& metric : callgraph::all_metrics()) {
    if (metric.field.empty() || !metric.is_measured(profile)) continue;
    const std::string field(metric.field);
    json[field] = metric.of(row.self, row.calls);
    if (metric.has_json_total) json["total_" + field] = metric.of(row.total, row.calls);
  }
  if (const auto found = profile.spreads.find(row.function); found != profile.spreads.end()) {
    const callgraph::Spread& spread = found->second;
    json["spread"] = {{"processes", spread.processes},
                      {"least_self_ns", spread.least_ns},
                      {"least_process", spread.least_process},
                      {"most_self_ns", spread.most_ns},
                      {"most_process", spread.most_process}};
  }
  return json;
}

Json edge_json(const Profile& profile, const callgraph::Edge& edge) {
  const auto id = [&profile](callgraph::FunctionId function) {
    return profile.row_of(function) - profile.rows.data();
  };
  Json json = {{"caller", id(edge.caller)}, {"callee", id(edge.callee)}};
  if (profile.has_calls(edge.callee)) json["calls"] = edge.calls;
  json["total_ns"] = edge.total.time;
  return json;
}

Json hot_spot_json(const Profile& profile, const callgraph::HotSpot& spot) {
  Json json = {{"function", profile.row_of(spot.function) - profile.rows.data()}};
  if (spot.address) json["address"] = fmt::format("{:#x}", spot.address);
  if (spot.line) json.update({{"file", spot.file}, {"line", spot.line}});
  json.update({{"samples", spot.samples}, {"running_ns", spot.time}});
  return json;
}

Json value_json(const Profile& profile, const callgraph::Note& note) {
  const format::ValueTotals& totals = note.totals;
  return {{"name", profile.function(note.function).name},
          {"count", totals.count},
          {"min", number_json(totals.min)},
          {"max", number_json(totals.max)},
          {"mean", totals.sum / static_cast<double>(totals.count)},
          {"last", number_json(totals.last)}};
}

Json marker_json(const Profile& profile, const callgraph::Note& note) {
  Json json = {{"name", profile.function(note.function).name},
               {"count", note.totals.count},
               {"last_ns", note.totals.last_time}};
  if (note.totals.last.bits) json["color"] = fmt::format("#{:06x}", note.totals.last.bits - 1);
  return json;
}

Json process_json(const Profile& profile, const callgraph::ProcessInfo& process) {
  constexpr std::array kModes = {"trace", "summary", "flight"};
  Json json = {{"id", &process - profile.processes.data()},
               {"pid", process.pid},
               {"program", process.program},
               {"command", process.command},
               {"host", process.host},
               {"mode", kModes.at(static_cast<std::size_t>(process.mode))}};
  if (process.hook_ns > 0) json["hook_ns"] = process.hook_ns;
  if (process.rank) json["rank"] = *process.rank;
  if (process.exit_status) json["exit_status"] = *process.exit_status;
  if (process.timeline_stops_ns) json["timeline_stops_ns"] = *process.timeline_stops_ns;
  return json;
}

Json thread_json(const Profile& /*profile*/, const callgraph::ThreadInfo& thread) {
  Json json = {{"process", thread.process}, {"tid", thread.thread_id},
               {"name", thread.name},       {"begin_ns", thread.begin_ns},
               {"end_ns", thread.end_ns},   {"total_ns", thread.total_ns},
               {"calls", thread.calls}};
  if (thread.earlier_threads) json["earlier_threads"] = thread.earlier_threads;
  if (thread.aborted) json["aborted"] = true;
  return json;
}

std::vector<Json> lines_json(const Profile& profile) {
  std::vector<Json> lines;
  lines.reserve(profile.lines.size());
  for (const auto& [place, line] : profile.lines)
    lines.push_back(Json{{"file", place.first},
                         {"line", place.second},
                         {"hits", line.hits},
                         {"self_ns", line.time}});
  return lines;
}

Json diagnostic_json(const Profile& /*profile*/, const trace::Diagnostics::Entry& entry) {
  return {{"name", entry.name},
          {"count", entry.count},
          {"severity", entry.severity == format::Severity::kLoss ? "warning" : "note"},
          {"message", entry.message}};
}

}  // namespace

void write_json(const Job& job, std::ostream& out) {
  const Profile& profile = job.profile;
  out << fmt::format(
      "{{\n  \"schema\": 1,\n  \"duration_ns\": {},\n  \"total_ns\": {},\n  \"calls\": {}",
      profile.end_ns - profile.begin_ns, profile.total().time, profile.calls);
  if (!profile.is_raw) out << ",\n  \"subtracted_ns\": " << profile.total().correction;
  if (!profile.is_raw) out << fmt::format(",\n  \"slowdown\": {:.3f}", profile.slowdown);
  write_list("functions", profile.rows, function_json, profile, out);
  write_list("edges", profile.edges, edge_json, profile, out);
  write_list("values", profile.values, value_json, profile, out);
  write_list("markers", profile.markers, marker_json, profile, out);
  write_data_fields(job, out);
  if (profile.heap) write_heap_fields(*profile.heap, out);
  write_wait_fields(profile, out);
  if (!profile.lines.empty())
    write_list(
        "lines", lines_json(profile),
        +[](const Profile& /*profile*/, const Json& line) { return line; }, profile, out);
  if (!profile.hot_lines.empty())
    write_list("hot_lines", profile.hot_lines, hot_spot_json, profile, out);
  if (!profile.hot_instructions.empty())
    write_list("hot_instructions", profile.hot_instructions, hot_spot_json, profile, out);
  write_list("processes", profile.processes, process_json, profile, out);
  write_list("threads", profile.threads, thread_json, profile, out);
  write_list("diagnostics", profile.diagnostics.entries(), diagnostic_json, profile, out);
  out << "\n}\n";
}

}  // namespace ticktree::report
