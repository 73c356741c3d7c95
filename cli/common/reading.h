// What every command that reads traces has in common, so that options mean the same in all.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "callgraph/aggregate/build_profile.h"
#include "callgraph/replay/recording.h"
#include "cli/common/command.h"
#include "report/text/notes.h"
#include "report/text/view.h"
#include "symbolizer/module.h"

namespace ticktree::cli {

// A recording, and the query with its markers turned into moments.
struct Reading {
  callgraph::Recording recording;
  callgraph::Query query;
  std::vector<std::filesystem::path> files;

  callgraph::Profile profile() { return callgraph::build_profile(recording, query); }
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

  // Limits the reading to what came after a snapshot. False if that is no earlier one of its run.
  static bool start_after(const std::string& snapshot, Reading& reading);

  callgraph::Query plain_query() const;  // With no window.
  bool has_window() const { return !from_.empty() || !to_.empty() || !since_.empty(); }
  const symbolizer::SearchPaths& search() const { return search_; }

  // Each trace by itself, as one of several runs. What is missing from any goes to the standard
  // error.
  std::vector<callgraph::Profile> profile_each(const std::vector<std::string>& paths) const;

  // For the standard output.
  report::ViewOptions view(report::ViewOptions options) const;
  // The same, with the arguments that would read this again.
  report::ViewOptions view(report::ViewOptions options, const Reading& reading) const;

  std::vector<std::string> traces;

 private:
  void remember_uses(Option& option);

  callgraph::Query query_;
  symbolizer::SearchPaths search_;
  bool no_fold_ = false;
  std::size_t region_levels_ = 0;
  std::string from_;
  std::string to_;
  std::string since_;
  std::string filters_;  // These two as a shell would be given them.
  std::string window_;
};

void declare_conditions(Options& options, std::vector<std::string>& conditions);  // --where

// A command that prints one view of the traces that it is given.
class ViewCommand : public Command {
 public:
  ViewCommand(std::string command_name, std::string command_summary, std::string command_examples,
              report::ViewOptions defaults)
      : Command(std::move(command_name), std::move(command_summary), std::move(command_examples)),
        view(std::move(defaults)) {}

  void declare(Options& options) final;
  int run() override;

 protected:
  virtual void declare_own(Options& options) = 0;
  virtual int show(Reading& reading) = 0;

  void declare_limit(Options& options, const std::string& what);
  static void declare_function(Options& options, std::string& function);
  void declare_by_thread(Options& options, const std::string& what);

  // Writes all threads merged, or each by itself, between the headline and the diagnostics.
  int show_threads(Reading& reading, report::Topic topic,
                   const std::function<void(const callgraph::Profile&)>& write) const;

  report::ViewOptions view;
  ReaderOptions reader;

 private:
  bool by_thread_ = false;
};

}  // namespace ticktree::cli
