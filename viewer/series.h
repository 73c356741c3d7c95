// Every call of one function within a stretch of time, for its chart.
#pragma once

#include <functional>

#include "callgraph/answers/call_series.h"
#include "viewer/open_trace.h"

namespace ticktree::viewer {

struct SeriesRequest {
  callgraph::FunctionId function = 0;
  callgraph::Nanoseconds from_ns = 0;  // The calls that lie wholly between these two.
  callgraph::Nanoseconds to_ns = 0;
  callgraph::Nanoseconds least_ns = 0;  // Shorter ones are left out, and mostly not even read.
  callgraph::Nanoseconds budget_ns = 0;
  std::vector<std::size_t> threads;  // All if empty.
};

struct FoundSeries {
  callgraph::CallSeries series;
  std::uint64_t over_budget = 0;
};

// `on_progress` is called often, from any thread, and may throw to end the search.
FoundSeries find_series(const OpenTrace& trace, const SeriesRequest& request,
                        const std::function<void()>& on_progress);

}  // namespace ticktree::viewer
