#include "recorder/options/recording_options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <sstream>

#include "callgraph/rules/config_text.h"
#include "platform/environment.h"
#include "trace/error.h"
#include "trace/format/journal.h"
#include "trace/format/sample_events.h"
#include "trace/format/signal_names.h"
#include "trace/format/sizes.h"

namespace ticktree::recorder {
namespace {

using callgraph::Rules;
using format::kRecordingOptions;
using format::OptionName;
using format::RecordingOption;

constexpr std::size_t kMostSlowest = 1000;

#if defined(_WIN32) || (defined(__linux__) && defined(__x86_64__))
constexpr bool kCanTimeLibraryCalls = true;
#else
constexpr bool kCanTimeLibraryCalls = false;
#endif

#if defined(__linux__) && defined(__x86_64__)
constexpr bool kCanAttach = true;
#else
constexpr bool kCanAttach = false;
#endif

template <typename... Values>
[[noreturn]] void refuse(fmt::format_string<Values...> message, Values&&... values) {
  throw Error(fmt::format(message, std::forward<Values>(values)...), Error::kWrongUsage);
}

bool is_on(const char* variable, const std::string& value) {
  const std::string word = callgraph::lower_case(value);
  if (word == "1" || word == "on" || word == "yes" || word == "true") return true;
  if (word == "0" || word == "off" || word == "no" || word == "false") return false;
  refuse("{} is 1 or 0, not \"{}\".", variable, value);
}

}  // namespace

std::vector<std::string> choices_of(const RecordingOption& option) {
  std::vector<std::string> choices;
  std::istringstream words(option.value);
  for (std::string word; std::getline(words, word, '|');) choices.push_back(word);
  return choices.size() > 1 ? choices : std::vector<std::string>();
}

void RecordingOptions::set(const RecordingOption& option, const std::string& value) {
  std::string& target = values_[option.variable];
  if (option.kind == RecordingOption::kFlag) {
    target = "1";
  } else if (option.kind == RecordingOption::kChoice) {
    target = callgraph::lower_case(value);
    const std::vector<std::string> choices = choices_of(option);
    if (std::ranges::find(choices, target) == choices.end())
      refuse("{} takes one of {}, not \"{}\".", option.name, fmt::join(choices, ", "), value);
  } else if (option.kind == RecordingOption::kList) {
    target += (target.empty() ? "" : ";") + value;
    if (value.empty() || target.size() > format::kMaxChoiceBytes)
      refuse("{} takes names or globs, of at most 16 KiB in all.", option.name);
  } else {
    target = value;
  }
}

std::string RecordingOptions::value_of(const RecordingOption& option) const {
  const auto found = values_.find(option.variable);
  return found == values_.end() ? "" : found->second;
}

bool RecordingOptions::needs(RecordingOption::Library library) const {
  return std::ranges::any_of(kRecordingOptions, [&](const RecordingOption& option) {
    return option.library == library && !value_of(option).empty();
  });
}

void RecordingOptions::read_environment(const Notify& notify) {
  const bool has_typed_rules = !rules.empty();
  std::map<std::string, std::string> rule_variables;  // By keyword.
  for (const RecordingOption& option : kRecordingOptions) {
    const std::optional<std::string> text = platform::variable(option.variable);
    if (!text || !value_of(option).empty()) continue;
    if (option.kind == RecordingOption::kRule) {
      rule_variables[option.name + 2] = *text;
      if (has_typed_rules)
        notify(fmt::format("{} is ignored, because the options have rules.", option.variable));
    } else if (option.kind != RecordingOption::kFlag || is_on(option.variable, *text)) {
      try {
        set(option, *text);
      } catch (const Error& error) {
        refuse("in {}: {}", option.variable, error.what());
      }
    }
  }
  if (has_typed_rules) return;
  if (const std::string& path = rule_variables["rules"]; !path.empty())
    rules.parse(callgraph::read_config_file(path, Rules::kMaxBytes), path);
  rules.add_variables([&](const std::string& keyword) { return rule_variables[keyword]; });
}

void RecordingOptions::read_slowest() {
  const std::string text = value("--keep-slowest");
  if (text.empty()) return;
  const std::size_t colon = text.rfind(':');
  const char* const end = text.data() + text.size();
  const bool has_count = colon != std::string::npos && colon > 0 &&
                         std::from_chars(text.data() + colon + 1, end, slowest_count).ptr == end;
  if (!has_count || slowest_count == 0 || slowest_count > kMostSlowest)
    refuse("--keep-slowest takes FUNCTION:N with N from 1 to {}, as in handle:5, not \"{}\".",
           kMostSlowest, text);
  slowest.emplace(text.substr(0, colon));
  if (const std::string mode = value("--mode"); !mode.empty() && mode != "summary")
    refuse("--keep-slowest is a kind of summary, and does not go with --mode {}.", mode);
  set(*OptionName("--mode"), "summary");
}

void RecordingOptions::read_arguments() {
  std::istringstream requests(value("--args"));
  for (std::string request; std::getline(requests, request, ';');) arguments.emplace_back(request);
  if (!arguments.empty() && value("--mode") == "summary" && !slowest)
    refuse(
        "--args needs single calls, which --mode summary does not keep. Use --mode flight or "
        "--keep-slowest.");
}

void RecordingOptions::refuse_what_this_system_lacks() const {
  for (const RecordingOption& option : kRecordingOptions) {
    if (platform::kIsWindows && option.instead_on_windows && !value_of(option).empty())
      refuse("{} does not work on Windows. {}", option.name, option.instead_on_windows);
  }
  if (!kCanTimeLibraryCalls && (needs(RecordingOption::kWaits) || needs(RecordingOption::kImports)))
    refuse("--waits, --imports and --exports need an x86-64 processor.");
  if (!kCanTimeLibraryCalls && is_set("--args"))
    refuse("--args needs an x86-64 processor. TICKTREE_TEXT logs a string by hand.");
}

bool RecordingOptions::may_use_perf() const {
  const std::string sampler = value("--sampler");
  return needs(format::RecordingOption::kWaits) || is_set("--sample-event") ||
         (sampler != "timer" && sampler != "off");
}

void RecordingOptions::complete(const Notify& notify) {
  read_environment(notify);
  check();
}

void RecordingOptions::check() {
  refuse_what_this_system_lacks();
  if (value("--mode") == "standby" && !kCanAttach)
    refuse("--mode standby needs x86-64 Linux, as `attach` does. Use --mode off, or --paused.");
  if (records_nothing()) return;
  if (rules.text().size() > Rules::kMaxBytes)
    refuse("the rules are larger than 96 KiB. Use globs to shorten them.");
  const std::string size = value("--max-size");
  if (!size.empty() && format::parse_size(size.c_str()) < format::kSmallestMaxSize)
    refuse("--max-size takes a size of 1M or more, such as 500M or 2G, not \"{}\".", size);
  const std::string signal = value("--snapshot-signal");
  if (!signal.empty() && !format::snapshot_signal(signal.c_str()))
    refuse(
        "--snapshot-signal takes, on Linux, USR1, USR2, HUP, QUIT, URG, WINCH, PROF, PWR or the "
        "number of a signal that can be caught, not \"{}\".",
        signal);
  if (const std::string event = callgraph::lower_case(value("--sample-event")); !event.empty()) {
    std::string known;
    for (const format::SampleEvent& row : format::kSampleEvents)
      known += fmt::format("{}{}", known.empty() ? "" : ", ", row.name);
    if (std::ranges::none_of(format::kSampleEvents,
                             [&](const auto& row) { return event == row.name; }))
      refuse("--sample-event takes one of {}, not \"{}\".", known, event);
  }
  if (is_set("--sample-event") && value("--sampler") == "off")
    refuse("--sample-event needs the sampler. Leave out --sampler off.");
  read_slowest();
  read_arguments();
  const std::string mode = value("--mode");
  if (is_set("--leaks") && !mode.empty() && mode != "trace")
    refuse(
        "--leaks needs every allocation and free, which --mode {} does not keep. Use --default off "
        "to leave out the calls.",
        mode);
}

void RecordingOptions::complete_for_attach(const Notify& notify) {
  if (records_nothing())
    refuse("--mode {} is for starting a program, and not for `attach`.", value("--mode"));
  // The variable that put the program on standby may be set here too.
  read_environment(notify);
  if (records_nothing()) values_.erase(format::variable_of("--mode"));
  check();
  for (const RecordingOption& option : kRecordingOptions) {
    if (option.library != RecordingOption::kCore && !value_of(option).empty())
      refuse(
          "{0} needs a library that is loaded as the program starts, which `attach` cannot add. "
          "Use `ticktree run {0}`.",
          option.name);
  }
  if (is_set("--snapshot-signal"))
    refuse(
        "--snapshot-signal would change how the program takes that signal. Use `ticktree snapshot "
        "PID`.");
}

std::map<std::string, std::string> RecordingOptions::variables() const {
  std::map<std::string, std::string> variables = {{format::kPlanVariable, ""}};
  for (const RecordingOption& option : kRecordingOptions)
    variables[option.variable] = value_of(option);
  return variables;
}

}  // namespace ticktree::recorder
