// The views of single slow calls.
#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "callgraph/answers/slowest.h"
#include "report/text/view.h"

namespace ticktree::report {

// As the user typed it.
struct CallQuestion {
  std::string function;
  std::size_t count = 0;  // 0 for all.
  std::vector<std::string> conditions;
  std::string group_by;
  std::optional<callgraph::Nanoseconds> over;
};

// A function as a user named it, and its slowest calls.
struct SlowCalls {
  SlowCalls(const Job& job, CallQuestion asked);

  // Counted from 1. Throws if there are not so many.
  const callgraph::FoundCall& at(std::size_t rank) const;

  // How many calls were clearly slower than that one, and are not among `calls`.
  std::uint64_t slower_not_kept(std::size_t rank) const;

  // To repeat the question in a suggested command: the function and its conditions.
  std::string command_words() const;

  CallQuestion question;
  callgraph::CallChoice choice;
  callgraph::Survey survey;
  callgraph::Durations durations;   // Of all its calls, or with conditions of those in the survey.
  std::uint64_t untimed_calls = 0;  // Made while it was muted.
  bool has_gaps = false;            // The durations cover calls that the timeline lacks.
};

// "on worker-0 (thread 7) at 12.3 ms, with id = 1234"
std::string describe(const callgraph::Profile& profile, const callgraph::FoundCall& found);

// Its arguments, logged texts and results, a line each and in full.
void write_data(const callgraph::Profile& profile, const callgraph::FoundCall& found,
                std::ostream& out);

// "handle: 12 of 600 timed calls took longer than 16.0 ms (2.0%)"
void write_call_count(const Job& job, const SlowCalls& slow, std::ostream& out);
void write_if_muted(const SlowCalls& slow, const Terminal& terminal, std::ostream& out);

// What the trace lacks of the call of that rank, or of slower ones, and the diagnostics.
void write_caveats(const Job& job, const SlowCalls& slow, std::size_t rank, std::ostream& out);

void write_histogram(const callgraph::Durations& durations, const Terminal& terminal,
                     std::ostream& out);
void write_slowest(const Job& job, const SlowCalls& slow, std::ostream& out);
void write_call_groups(const Job& job, const SlowCalls& slow, std::ostream& out);
void write_one_call(const Job& job, const SlowCalls& slow, std::size_t rank, std::ostream& out);
// The heart of `why`, for any call. `subject` is what to call it.
void write_causes(const Job& job, const callgraph::CallChoice& choice,
                  const callgraph::Durations& durations, const callgraph::FoundCall& found,
                  const std::string& subject, std::ostream& out);
void write_why(const Job& job, const SlowCalls& slow, std::size_t rank, std::ostream& out);

}  // namespace ticktree::report
