// The views of single slow calls.
#pragma once

#include <ostream>
#include <string>

#include "callgraph/answers/slowest.h"
#include "report/text/view.h"

namespace ticktree::report {

// A function as a user named it, and its slowest calls.
struct SlowCalls {
  SlowCalls(const Job& job, const std::string& function, std::size_t count);

  // Counted from 1. Throws if there are not so many.
  const callgraph::FoundCall& at(std::size_t rank) const;

  // How many calls were clearly slower than that one, and are not among `calls`.
  std::uint64_t slower_not_kept(std::size_t rank) const;

  std::string name;
  std::vector<callgraph::FunctionId> functions;
  callgraph::Durations durations;
  std::vector<callgraph::FoundCall> calls;
  std::uint64_t untimed_calls = 0;  // Made while it was muted.
  bool has_gaps = false;            // The durations cover calls that the timeline lacks.
};

// "on worker-0 (thread 7) at 12.3 ms, with id = 1234"
std::string describe(const callgraph::Profile& profile, const callgraph::FoundCall& found);

// What the trace lacks of the call of that rank, or of slower ones, and the diagnostics.
void write_caveats(const Job& job, const SlowCalls& slow, std::size_t rank, std::ostream& out);

void write_histogram(const callgraph::Durations& durations, const Terminal& terminal,
                     std::ostream& out);
void write_slowest(const Job& job, const SlowCalls& slow, std::ostream& out);
void write_one_call(const Job& job, const SlowCalls& slow, std::size_t rank, std::ostream& out);
void write_why(const Job& job, const SlowCalls& slow, std::size_t rank, std::ostream& out);

}  // namespace ticktree::report
