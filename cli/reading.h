// What every command that reads traces has in common, so that options mean the same in all.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "callgraph/recording.h"
#include "cli/command.h"
#include "report/view.h"
#include "symbolizer/module.h"

namespace ticktree::cli {

void declare_rules(Options& options, callgraph::Rules& rules);

// A recording, and the query with its markers turned into moments.
struct Reading {
  callgraph::Recording recording;
  callgraph::Query query;
};

class ReaderOptions {
 public:
  // Filters, rules and names.
  void declare(Options& options);
  // The traces, as the last arguments.
  void declare_traces(Options& options);

  // The named traces, or else the newest in the current folder.
  Reading open() const { return open(traces); }
  Reading open(const std::vector<std::string>& paths) const;

  // Each trace by itself, as one of several runs. What is missing from any goes to the standard
  // error.
  std::vector<callgraph::Profile> profile_each(const std::vector<std::string>& paths) const;

  // For the standard output.
  report::ViewOptions view(report::ViewOptions options) const;

  std::vector<std::string> traces;

 private:
  callgraph::Query query_;
  symbolizer::SearchPaths search_;
  bool no_fold_ = false;
  std::size_t region_levels_ = 0;
  std::string from_;
  std::string to_;
};

// Writes a view of all threads merged, or one for each, and then the diagnostics.
void show(Reading& reading, bool by_thread, const report::ViewOptions& options,
          const std::function<void(const callgraph::Profile&)>& write);

// Calls `write` with the file, or with the standard output if `path` is empty or "-". A file that
// is already there is only replaced once all has been written.
void write_output(const std::string& path, const std::function<void(std::ostream&)>& write);

}  // namespace ticktree::cli
