#include "report/html/explanations.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "report/style/units.h"
#include "report/text/slowest.h"
#include "trace/error.h"

namespace ticktree::report {
namespace {

using callgraph::FoundCall;
using callgraph::Nanoseconds;

// Finds the call, or the outermost of the same function that it lies within.
class PickedCallFinder : public callgraph::CallFilter {
 public:
  PickedCallFinder(const callgraph::CallChoice& choice, const PickedCall& picked)
      : CallFilter(choice), picked_(picked) {}

  bool begin_thread(const callgraph::LoadedProcess& process,
                    const callgraph::ThreadInfo& thread) override {
    return thread.process == picked_.thread.process && thread.stream == picked_.thread.stream &&
           CallFilter::begin_thread(process, thread);
  }
  bool has_seen_enough() const override { return found.has_value(); }

  std::optional<FoundCall> found;

 private:
  void ended(const FoundCall& call) override {
    if (!found && call.call.begin_ns <= picked_.end_ns && call.call.end_ns >= picked_.end_ns)
      found = call;
  }

  const PickedCall& picked_;
};

// How long the run takes to fill one chunk, on average.
double ns_per_chunk(const Job& job) {
  std::size_t chunks = 1;
  for (const trace::Process& process : job.recording.processes) {
    for (const trace::Stream& stream : process.streams) chunks += stream.events.size();
  }
  return static_cast<double>(job.profile.end_ns - job.profile.begin_ns) /
         static_cast<double>(chunks);
}

}  // namespace

std::string explain_call(const Job& job, const PickedCall& call, std::size_t most_chunks) {
  constexpr double kLeastNeighbours = 4;  // To each side.
  const callgraph::Profile& profile = job.profile;
  const callgraph::Row* row = profile.row_of(call.function);
  if (!row) throw Error("that function has no calls here.");
  const auto run = static_cast<double>(profile.end_ns - profile.begin_ns);
  const double usual = static_cast<double>(row->durations.percentile(0.5)) * profile.slowdown;
  const double margin =
      std::max(ns_per_chunk(job) * static_cast<double>(most_chunks) / 2, kLeastNeighbours * usual);
  const bool is_local =
      2 * margin < run && std::ranges::all_of(job.recording.processes, callgraph::has_timeline);
  callgraph::Query query = job.query;
  if (is_local) {
    query.from_ns =
        std::max(call.begin_ns - static_cast<Nanoseconds>(margin), query.from_ns.value_or(0));
    query.to_ns =
        std::min(call.end_ns + static_cast<Nanoseconds>(margin), query.to_ns.value_or(INT64_MAX));
  }
  callgraph::CallChoice choice = {.functions = {call.function}};
  if (profile.diagnostics.count(trace::Diagnostic::kHoldsData))
    choice.handles = {job.recording, job.query};
  PickedCallFinder finder(choice, call);
  callgraph::replay(job.recording, query, finder);
  if (!finder.found) throw Error("the trace has no call of that function there.");

  ViewOptions options = job.options;
  options.terminal = {};
  options.terminal.width = 100;
  std::ostringstream text;
  const callgraph::Call& found = finder.found->call;
  const bool is_outer = found.begin_ns < call.begin_ns || found.end_ns > call.end_ns;
  if (is_outer) text << "That call is part of another of the same function.\n";
  write_causes({job.recording, query, profile, options}, choice, row->durations, *finder.found,
               profile.function(call.function).name, text);
  if (found.is_resumed || found.end == callgraph::Call::End::kSuspended)
    text << "\nOnly a part of the call was read.\n";
  if (is_local)
    text << fmt::format("\nThe typical calls are those from {} to {}.\n", time_text(*query.from_ns),
                        time_text(std::min(*query.to_ns, profile.end_ns)));
  return text.str();
}

nlohmann::json explain_outliers(
    const Job& job, const std::vector<callgraph::Profile>& threads,
    const std::vector<callgraph::FunctionId>& functions,
    const std::map<callgraph::FunctionId, callgraph::CallSeries>& series) {
  constexpr std::size_t kCallsOfEach = 3;
  constexpr std::size_t kChunksAround = 32;
  constexpr double kChunksPerProcess = 2;  // About what loading one costs.
  double chunks_left = 1024;
  std::vector<std::vector<callgraph::SeriesPoint>> slowest;
  for (const callgraph::FunctionId function : functions) {
    auto& points = slowest.emplace_back(series.at(function).points());
    std::ranges::stable_sort(points, std::greater(), &callgraph::SeriesPoint::duration_ns);
  }
  const double chunk_ns = std::max(ns_per_chunk(job), 1.0);
  const callgraph::Progress progress = std::exchange(job.recording.progress, {});
  nlohmann::json list = nlohmann::json::array();
  for (std::size_t rank = 0; rank < kCallsOfEach; ++rank) {
    for (std::size_t i = 0; i < functions.size(); ++i) {
      if (rank >= slowest[i].size()) continue;
      const callgraph::SeriesPoint& point = slowest[i][rank];
      const double cost = static_cast<double>(point.end_ns - point.begin_ns) / chunk_ns +
                          kChunksAround +
                          kChunksPerProcess * static_cast<double>(job.recording.processes.size());
      if (cost > chunks_left) continue;
      chunks_left -= cost;
      const PickedCall call = {functions[i], threads[point.thread].threads[0], point.begin_ns,
                               point.end_ns};
      list.push_back({{"func", call.function},
                      {"thread", point.thread},
                      {"begin", call.begin_ns},
                      {"text", explain_call(job, call, kChunksAround)}});
    }
  }
  job.recording.progress = progress;
  return list;
}

}  // namespace ticktree::report
