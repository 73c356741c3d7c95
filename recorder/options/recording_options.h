// The values of the options in trace/format/recording_options.h, for one run. They reach the
// runtime as its TICKTREE_* variables, and those same variables, where the user has set them, are
// their defaults.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "callgraph/rules/rules.h"
#include "recorder/options/argument_request.h"
#include "recorder/options/notify.h"
#include "trace/format/recording_options.h"

namespace ticktree::recorder {

// The words that an option can be given; none if it takes any text.
std::vector<std::string> choices_of(const format::RecordingOption& option);

class RecordingOptions {
 public:
  // Takes one occurrence of an option that is no rule. A flag's value is ignored.
  void set(const format::RecordingOption& option, const std::string& value);
  // Fills in from the environment, and refuses what cannot work together or on this system.
  void complete(const Notify& notify);
  // The same for `attach`, which also refuses what needs the program started for it.
  void complete_for_attach(const Notify& notify);

  // Empty if it is not set; "1" for a flag that is.
  std::string value(format::OptionName name) const { return value_of(*name); }
  bool is_set(format::OptionName name) const { return !value(name).empty(); }
  bool needs_plan() const { return !rules.empty() || slowest || !arguments.empty(); }
  bool records_nothing() const { return value("--mode") == "off" || value("--mode") == "standby"; }
  bool needs(format::RecordingOption::Library library) const;
  bool may_use_perf() const;

  // Every variable of the table, and the plan's. An empty value removes one: so it is with the
  // rules and the plan, which the launcher passes as files.
  std::map<std::string, std::string> variables() const;

  callgraph::Rules rules;
  std::optional<callgraph::Pattern> slowest;
  std::size_t slowest_count = 0;
  std::vector<ArgumentRequest> arguments;

 private:
  std::string value_of(const format::RecordingOption& option) const;
  void read_environment(const Notify& notify);
  void check();
  void read_slowest();
  void read_arguments();
  void refuse_what_this_system_lacks() const;

  std::map<std::string, std::string> values_;  // By variable.
};

}  // namespace ticktree::recorder
