// The options of `run` that say how to record. They reach the runtime as its TICKTREE_* variables,
// and those same variables, where the user has set them, are their defaults.
#pragma once

#include <map>
#include <string>

#include "callgraph/rules/rules.h"
#include "cli/command.h"

namespace ticktree::cli {

class RecordingOptions {
 public:
  void declare(Options& options);
  // Fills in from the environment, and refuses what cannot work together.
  void complete();

  // All but the rules and the plan, which are files. An empty value removes a variable.
  std::map<std::string, std::string> variables() const;

  std::string mode;
  callgraph::Rules rules;
  std::optional<callgraph::Pattern> slowest;
  std::size_t slowest_count = 0;
  bool follows_heap = false;
  bool follows_waits = false;
  bool follows_libraries = false;

 private:
  void read_slowest();
  void read_foreign_calls();
  void read_rules_from_environment();

  Options twins_;  // Those with a variable of the same name.
  std::map<std::string, std::string> values_;
};

}  // namespace ticktree::cli
