#include "viewer/session.h"

#include <algorithm>

#include "report/html/data.h"
#include "report/html/encoding.h"
#include "report/html/explanations.h"
#include "report/html/timeline_json.h"
#include "trace/error.h"
#include "viewer/call_values.h"
#include "viewer/picture.h"
#include "viewer/series.h"

namespace ticktree::viewer {
namespace {

using callgraph::Nanoseconds;
using Json = nlohmann::json;

constexpr Nanoseconds kLatestMoment = Nanoseconds{1} << 60;

// Counts a question in. The result throws once another of its kind has been counted.
std::function<void()> until_superseded(std::atomic<std::uint64_t>& asked) {
  return [&asked, own = ++asked] {
    if (asked != own) throw Superseded();
  };
}

// `from` and `to`, within the window that the command was given.
std::pair<Nanoseconds, Nanoseconds> window_in(const Parameters& parameters,
                                              const OpenTrace& trace) {
  const Nanoseconds from = parameters.optional("from", kLatestMoment).value_or(0);
  const Nanoseconds to = parameters.optional("to", kLatestMoment).value_or(kLatestMoment);
  if (to < from) throw Error("to comes before from.", Error::kWrongUsage);
  const Nanoseconds first = trace.query.from_ns.value_or(0);
  const Nanoseconds last =
      std::max(first, trace.query.to_ns.value_or(trace.profiles.merged.end_ns + 1));
  return {std::clamp(from, first, last), std::clamp(to, first, last)};
}

callgraph::FunctionId function_in(const Parameters& parameters) {
  return static_cast<callgraph::FunctionId>(parameters.required("func", UINT32_MAX));
}

}  // namespace

Session::Session(std::function<TraceSource()> open) : open_(std::move(open)) {
  versions_.push_back(std::make_shared<OpenTrace>(open_(), nullptr));
}

std::optional<std::string> Session::answer(std::string_view question,
                                           const Parameters& parameters) {
  if (question == "report") return report::page_text(whole_report());
  if (question == "part") return report::page_text(partial_report(parameters));
  if (question == "picture") return report::page_text(picture(parameters));
  if (question == "series") return report::page_text(series(parameters));
  if (question == "values") return report::page_text(values(parameters));
  if (question == "why") return report::page_text(why(parameters));
  return std::nullopt;
}

std::shared_ptr<OpenTrace> Session::latest() {
  const std::lock_guard lock(versions_mutex_);
  return versions_.back();
}

std::shared_ptr<OpenTrace> Session::version_in(const Parameters& parameters) {
  const std::optional<std::int64_t> version = parameters.optional("version", INT64_MAX);
  if (!version) return latest();
  const std::lock_guard lock(versions_mutex_);
  const auto found = std::ranges::find(versions_, *version, &OpenTrace::version);
  if (found == versions_.end()) throw Superseded();
  return *found;
}

Json Session::whole_report() {
  constexpr std::size_t kVersionsKept = 3;
  const std::lock_guard lock(functions_mutex_);
  std::shared_ptr<OpenTrace> trace = latest();
  if (trace->may_change()) {
    trace = std::make_shared<OpenTrace>(open_(), trace.get());
    const std::lock_guard versions_lock(versions_mutex_);
    versions_.push_back(trace);
    if (versions_.size() > kVersionsKept) versions_.pop_front();
  }
  Json json =
      report::report_json({trace->recording, trace->query, trace->options, trace->profiles});
  json.update(
      {{"version", trace->version},
       {"mayChange", trace->may_change()},
       {"running", std::ranges::any_of(trace->recording.processes, &trace::Process::is_running)}});
  for (std::size_t i = 0; i < trace->threads.size(); ++i)
    json["threads"][i]["gaps"] = report::gaps_json(trace->threads[i].gaps);
  return json;
}

Json Session::partial_report(const Parameters& parameters) {
  const std::shared_ptr<OpenTrace> trace = version_in(parameters);
  callgraph::Query query = trace->query;
  const bool has_range = parameters.optional("to", kLatestMoment).has_value();
  if (has_range) std::tie(query.from_ns, query.to_ns) = window_in(parameters, *trace);
  for (const std::size_t index : parameters.indices("threads", trace->threads.size()))
    query.streams.emplace(trace->threads[index].info.process, trace->threads[index].info.stream);
  const bool wants_code = parameters.optional("code", 1) == 1;

  const std::function<void()> check = until_superseded(reports_asked_);
  const std::lock_guard lock(functions_mutex_);
  check();
  std::optional<callgraph::Profiles> part;
  if (has_range || !query.streams.empty()) {
    // The last report of progress comes from a destructor, which must not throw.
    trace->recording.progress = [check](std::uint64_t done, std::uint64_t total) {
      if (done < total) check();
    };
    part = callgraph::build_trees(trace->recording, query, true);
    callgraph::add_timeline_analyses(trace->recording, query, *part, nullptr);
  }
  report::PageData data(trace->recording, query, trace->options, part ? *part : trace->profiles);
  if (wants_code) data.code = report::disassemble_heaviest(data.profile);
  return report::report_json(data);
}

Json Session::picture(const Parameters& parameters) {
  constexpr std::int64_t kMostPixels = 1 << 14;
  const std::shared_ptr<OpenTrace> trace = version_in(parameters);
  const auto [from, to] = window_in(parameters, *trace);
  return report::picture_json(
      take_picture(*trace, {from, to, parameters.required("pixels", kMostPixels),
                            parameters.indices("threads", trace->threads.size())}));
}

Json Session::series(const Parameters& parameters) {
  const std::shared_ptr<OpenTrace> trace = version_in(parameters);
  const auto [from, to] = window_in(parameters, *trace);
  const std::optional<Nanoseconds> budget = parameters.optional("budget", kLatestMoment);
  const std::optional<Nanoseconds> least = parameters.optional("least", kLatestMoment);
  const SeriesRequest request = {function_in(parameters),
                                 from,
                                 to,
                                 least.value_or(0),
                                 budget.value_or(0),
                                 parameters.indices("threads", trace->threads.size())};
  // A search for the slowest calls is quick, and does not replace the chart that is being made.
  const FoundSeries found =
      find_series(*trace, request, least ? std::function([] {}) : until_superseded(series_asked_));
  Json json = report::series_json(found.series);
  if (budget) json["overBudget"] = found.over_budget;
  return json;
}

Json Session::values(const Parameters& parameters) {
  const std::shared_ptr<OpenTrace> trace = version_in(parameters);
  const auto thread =
      parameters.required("thread", static_cast<std::int64_t>(trace->threads.size()) - 1);
  const auto depth = static_cast<std::uint32_t>(parameters.required("depth", UINT32_MAX));
  const auto [from, to] = window_in(parameters, *trace);
  const std::lock_guard lock(functions_mutex_);
  return values_of_call(*trace, trace->threads[static_cast<std::size_t>(thread)], depth, from, to);
}

Json Session::why(const Parameters& parameters) {
  constexpr std::size_t kChunksAround = 1024;
  const std::shared_ptr<OpenTrace> trace = version_in(parameters);
  const auto thread =
      parameters.required("thread", static_cast<std::int64_t>(trace->threads.size()) - 1);
  const auto [from, to] = window_in(parameters, *trace);
  const report::PickedCall call = {function_in(parameters),
                                   trace->threads[static_cast<std::size_t>(thread)].info, from, to};
  const std::lock_guard lock(functions_mutex_);
  trace->recording.progress = {};
  return report::explain_call(
      {trace->recording, trace->query, trace->profiles.merged, trace->options}, call,
      kChunksAround);
}

}  // namespace ticktree::viewer
