#include "viewer/series.h"

#include <algorithm>
#include <mutex>

#include "callgraph/replay/parallel.h"

namespace ticktree::viewer {
namespace {

constexpr std::size_t kMostChartPoints = 32'768;
constexpr std::size_t kChunksPerPart = 4096;

// A part of one thread. A call belongs to the part in which it ends.
struct SeriesPart {
  std::size_t thread;
  callgraph::TickRange ticks;
  callgraph::Nanoseconds from_ns;
  callgraph::Nanoseconds to_ns;
};

class SeriesFinder : public callgraph::TimelineVisitor {
 public:
  SeriesFinder(const SeriesRequest& request, const SeriesPart& part)
      : found{{request.from_ns, request.to_ns, kMostChartPoints}}, request_(request), part_(part) {}

  void leave(const callgraph::Call& call) override {
    if (call.function != request_.function || call.end_ns < part_.from_ns ||
        call.end_ns > part_.to_ns)
      return;
    const auto point = callgraph::SeriesPoint::of(call, static_cast<std::uint32_t>(part_.thread));
    if (!point || point->duration_ns < request_.least_ns || point->begin_ns < request_.from_ns)
      return;
    found.series.add(*point);
    found.over_budget += point->duration_ns > request_.budget_ns;
  }

  FoundSeries found;

 private:
  const SeriesRequest& request_;
  const SeriesPart& part_;
};

std::vector<SeriesPart> cut_into_parts(const OpenTrace& trace, const SeriesRequest& request) {
  constexpr std::uint64_t kRounding = 64;  // More ticks than a nanosecond has.
  std::vector<SeriesPart> parts;
  for (std::size_t index = 0; index < trace.threads.size(); ++index) {
    const OutlinedThread& thread = trace.threads[index];
    if (!trace.profiles.threads[index].row_of(request.function) ||
        !callgraph::has_timeline(thread.process->process) ||
        (!request.threads.empty() && !std::ranges::binary_search(request.threads, index)))
      continue;
    const auto ranges =
        thread.outline.parts_of(thread.ticks_of(request.from_ns, request.to_ns), kChunksPerPart);
    callgraph::Nanoseconds from = request.from_ns;
    for (const callgraph::TickRange& range : ranges) {
      const callgraph::Nanoseconds to =
          &range == &ranges.back() ? request.to_ns : thread.process->moment_of(range.to);
      parts.push_back(
          {index, {range.from - std::min(range.from, kRounding), range.to + kRounding}, from, to});
      from = to + 1;
    }
  }
  return parts;
}

struct CallCounter : callgraph::TimelineVisitor {
  void leave(const callgraph::Call& call) override {
    calls += call.function == function && !call.is_resumed;
  }
  callgraph::FunctionId function = 0;
  std::uint64_t calls = 0;
};

// The coarsest grain, in ticks, whose outlines hold every call that is asked for.
std::uint64_t grain_for(const OpenTrace& trace, const SeriesRequest& request, std::size_t index) {
  const OutlinedThread& thread = trace.threads[index];
  const callgraph::Row& row = *trace.profiles.threads[index].row_of(request.function);
  // The shortest duration may say little, since it lacks the profiler's cost. A count is sure.
  CallCounter coarse;
  coarse.function = request.function;
  thread.outline.replay_calls(*thread.process, {0, UINT64_MAX}, UINT64_MAX, coarse, [] {});
  if (!trace.query.has_window() && coarse.calls == row.calls) return UINT64_MAX;
  const bool knows_all = row.durations.count() + row.untimed_calls >= row.calls;
  const auto least = std::max(request.least_ns, knows_all ? row.durations.min() : 0);
  return static_cast<std::uint64_t>(0.99 * static_cast<double>(least) /
                                    thread.process->process.ns_per_tick);
}

}  // namespace

FoundSeries find_series(const OpenTrace& trace, const SeriesRequest& request,
                        const std::function<void()>& on_progress) {
  const std::vector<SeriesPart> parts = cut_into_parts(trace, request);
  std::map<std::size_t, std::uint64_t> grains;  // By thread.
  for (const SeriesPart& part : parts) {
    if (!grains.contains(part.thread)) grains[part.thread] = grain_for(trace, request, part.thread);
  }
  FoundSeries all = {{request.from_ns, request.to_ns, kMostChartPoints}};
  std::mutex mutex;
  callgraph::in_parallel(parts.size(), [&](std::size_t index) {
    const SeriesPart& part = parts[index];
    const OutlinedThread& thread = trace.threads[part.thread];
    SeriesFinder finder(request, part);
    thread.outline.replay_calls(*thread.process, part.ticks, grains.at(part.thread), finder,
                                on_progress);
    const std::lock_guard lock(mutex);
    all.series.add(finder.found.series);
    all.over_budget += finder.found.over_budget;
  });
  return all;
}

}  // namespace ticktree::viewer
