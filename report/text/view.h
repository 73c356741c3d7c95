// The text views. Each is given a finished profile, or replays the recording itself.
#pragma once

#include <cstddef>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "report/style/job.h"

namespace ticktree::report {

// The line that every view opens with.
void write_headline(const callgraph::Profile& profile, const ViewOptions& options,
                    std::ostream& out);
void write_diagnostics(const trace::Diagnostics& diagnostics, const Terminal& terminal,
                       std::ostream& out);
// To append to a command that is suggested: a space and the trace, or nothing.
std::string trace_argument(const ViewOptions& options);
void write_next_steps(const callgraph::Profile& profile, const ViewOptions& options,
                      std::ostream& out);

void write_top(const callgraph::Profile& profile, const ViewOptions& options, std::ostream& out);
// For a first screen: by running time, if the threads mostly waited.
void write_first_top(const callgraph::Profile& profile, ViewOptions options, std::ostream& out);
// One screen of top --live, for a profile of the last `length_ns`.
void write_live_top(const callgraph::Profile& profile, callgraph::Nanoseconds length_ns,
                    ViewOptions options, std::ostream& out);
void write_spread(const callgraph::Profile& profile, const ViewOptions& options, std::ostream& out);
void write_tree(const callgraph::Profile& profile, const ViewOptions& options, std::ostream& out);
void write_callers(const callgraph::Profile& profile, const std::string& function,
                   const ViewOptions& options, std::ostream& out);

void write_advice(const callgraph::Profile& profile, const ViewOptions& options, std::ostream& out);
void write_advised_rules(const callgraph::Profile& profile, std::ostream& out);
void write_advised_flags(const callgraph::Profile& profile, std::ostream& out);

// All of the above in short, with threads, values and markers.
void write_text_report(const callgraph::Profile& profile, const ViewOptions& options,
                       std::ostream& out);

// These return what they found to be missing.
trace::Diagnostics write_calls(callgraph::Recording& recording, const callgraph::Query& query,
                               const std::vector<std::string>& conditions,
                               const ViewOptions& options, std::ostream& out);
trace::Diagnostics write_last_calls(callgraph::Recording& recording, const callgraph::Query& query,
                                    std::size_t count, const ViewOptions& options,
                                    std::ostream& out);

}  // namespace ticktree::report
