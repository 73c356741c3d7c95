// The formats of `ticktree report`. Each is one function in a file of its own, and one row of the
// table in formats.cpp.
#pragma once

#include <ostream>
#include <span>
#include <string_view>

#include "report/style/job.h"

namespace ticktree::report {

struct Format {
  std::string_view name;
  std::string_view extensions;                       // Each followed by a space.
  bool shows_diagnostics;                            // Otherwise they go to the standard error.
  void (*write)(const Job& job, std::ostream& out);  // Null for the page, which builds its own.
  bool needs_file = false;                           // It is no use on a terminal.
};

std::span<const Format> formats();

// Builds the profile and writes it. Returns the diagnostics that the format does not show itself.
trace::Diagnostics write_report(const Format& format, callgraph::Recording& recording,
                                const callgraph::Query& query, const ViewOptions& options,
                                std::ostream& out);

}  // namespace ticktree::report
