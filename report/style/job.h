// What a view or a format is given to draw, and how the user wants it drawn.
#pragma once

#include <cstddef>
#include <string>

#include "callgraph/replay/recording.h"
#include "report/style/table.h"

namespace ticktree::report {

struct ViewOptions {
  Terminal terminal;
  std::string sort = "self";    // One of row_sort_keys().
  std::size_t limit = 0;        // Rows; 0 for all.
  std::size_t depth = 0;        // Levels; 0 for all.
  double min_share = 0;         // Percent of the total time.
  std::string weight = "time";  // A key of metrics.h.
  bool omits_source = false;
  bool is_inverted = false;
  bool is_wide = false;    // Also min, mean and max.
  std::string trace_name;  // For the commands that are suggested; empty if none is needed.
  // For the commands that the page suggests, which may be run in any folder. Both are for a shell.
  std::string source_arguments;  // The filters and the traces; empty if they are not known.
  std::string window_arguments;  // --from and --to.
};

struct Job {
  callgraph::Recording& recording;
  const callgraph::Query& query;
  const callgraph::Profile& profile;  // Of that query, with all threads merged.
  const ViewOptions& options;
  trace::Diagnostics* left_out = nullptr;  // If set, told what the format has no room for.
};

}  // namespace ticktree::report
