// The formats of `ticktree report`. Each is one function in a file of its own, and one row of the
// table in formats.cpp.
#pragma once

#include <ostream>
#include <span>
#include <string_view>

#include "callgraph/recording.h"
#include "report/view.h"

namespace ticktree::report {

struct Job {
  callgraph::Recording& recording;
  const callgraph::Query& query;
  const callgraph::Profile& profile;  // Of that query, with all threads merged.
  const ViewOptions& options;
  trace::Diagnostics* left_out = nullptr;  // If set, told what the format has no room for.
};

struct Format {
  std::string_view name;
  std::string_view extensions;  // Each followed by a space.
  bool shows_diagnostics;       // Otherwise they go to the standard error.
  void (*write)(const Job& job, std::ostream& out);
  bool needs_file = false;  // It is no use on a terminal.
};

std::span<const Format> formats();

void write_json(const Job& job, std::ostream& out);
void write_csv(const Job& job, std::ostream& out);

}  // namespace ticktree::report
