// What `ticktree why` says of a call that was picked in a chart.
#pragma once

#include <map>
#include <nlohmann/json.hpp>

#include "callgraph/answers/call_series.h"
#include "report/style/job.h"

namespace ticktree::report {

struct PickedCall {
  callgraph::FunctionId function = 0;
  callgraph::ThreadInfo thread;
  callgraph::Nanoseconds begin_ns = 0;
  callgraph::Nanoseconds end_ns = 0;
};

// In a trace of more chunks than `most_chunks`, the typical calls come from about so many around
// it, and the text says so. Throws if there is no such call.
std::string explain_call(const Job& job, const PickedCall& call, std::size_t most_chunks);

// For a page that stands alone: the slowest few calls of each of these functions, as far as that
// adds little to the time that the page takes.
nlohmann::json explain_outliers(
    const Job& job, const std::vector<callgraph::Profile>& threads,
    const std::vector<callgraph::FunctionId>& functions,
    const std::map<callgraph::FunctionId, callgraph::CallSeries>& series);

}  // namespace ticktree::report
