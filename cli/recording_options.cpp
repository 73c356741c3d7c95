#include "cli/recording_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "callgraph/rules/config_text.h"
#include "cli/console.h"
#include "cli/os.h"
#include "cli/rule_options.h"
#include "trace/error.h"
#include "trace/format/journal.h"
#include "trace/format/signal_names.h"
#include "trace/format/sizes.h"

namespace ticktree::cli {
namespace {

using callgraph::Rules;

constexpr std::size_t kMostSlowest = 1000;
constexpr std::array kRuleOptions = {"--rules", "--default", "--collect", "--skip", "--hide"};

// "--max-size" has the twin TICKTREE_MAX_SIZE.
std::string variable_of(const std::string& option) {
  std::string name = "TICKTREE_" + option.substr(2);
  for (char& letter : name) letter = letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
  return name;
}

bool is_on(const std::string& name, const std::string& value) {
  const std::string word = callgraph::lower_case(value);
  if (word == "1" || word == "on" || word == "yes" || word == "true") return true;
  if (word == "0" || word == "off" || word == "no" || word == "false") return false;
  throw Error(fmt::format("{} is 1 or 0, not \"{}\".", name, value), Error::kWrongUsage);
}

}  // namespace

void RecordingOptions::declare(Options& options) {
  const auto value = [this](const std::string& option) -> std::string& {
    return values_[variable_of(option)];
  };
  const auto flag = [&](const std::string& option, const std::string& help) {
    twins_.add({option, "", help,
                [&target = value(option)](const std::string& /*none*/) { target = "1"; }});
  };
  twins_.choice("--mode", {"trace", "summary", "flight"}, value("--mode"),
                "Keep every call (the default), totals only, or the recent past");
  twins_.text("--max-size", "SIZE", value("--max-size"),
              "The most disk to take (8G; in flight mode 16M)");
  twins_.text("--keep-slowest", "FUNCTION:N", value("--keep-slowest"),
              "Keep totals, and its N slowest calls in full");
  twins_.choice("--clock", {"auto", "tsc", "os"}, value("--clock"),
                "The processor's counter, or the slower OS clock");
  flag("--adaptive", "Stop timing hot, tiny functions, and patch their hooks away");
  flag("--adaptive-exact", "Stop timing hot, tiny functions, but go on counting them");
  flag("--memory", "Follow malloc and operator new too");
  flag("--leaks", "Follow the heap, and tell lost blocks from reachable ones at exit");
  const auto list = [&](const std::string& option, const char* item, const std::string& help) {
    twins_.add({option, item, help, [option, &target = value(option)](const std::string& text) {
                  target += (target.empty() ? "" : ";") + text;
                  if (text.empty() || target.size() > format::kMaxChoiceBytes)
                    throw Error(option + " takes names or globs, of at most 16 KiB in all.",
                                Error::kWrongUsage);
                }});
  };
  list("--imports", "PATTERN",
       "Time calls to these functions of libraries; none may take over 4 KiB by value");
  list("--exports", "LIBRARY", "Time every call into this library");
  flag("--waits", "Tell running from blocked time; see locks and file activity");
  flag("--paused", "Collect nothing until ticktree_resume() or `ticktree resume`");
  twins_.text("--snapshot-signal", "SIGNAL", value("--snapshot-signal"),
              "Save a snapshot on this signal, such as USR2");
  options.group = "Recording";
  for (const Option& option : twins_.all) options.add(option);
  declare_rules(options, rules);
}

void RecordingOptions::read_slowest() {
  const std::string& text = values_["TICKTREE_KEEP_SLOWEST"];
  if (text.empty()) return;
  const std::size_t colon = text.rfind(':');
  const char* const end = text.data() + text.size();
  const bool has_count = colon != std::string::npos && colon > 0 &&
                         std::from_chars(&text[colon + 1], end, slowest_count).ptr == end;
  if (!has_count || slowest_count == 0 || slowest_count > kMostSlowest) {
    throw Error(
        fmt::format(
            "--keep-slowest takes FUNCTION:N with N from 1 to {}, as in handle:5, not \"{}\".",
            kMostSlowest, text),
        Error::kWrongUsage);
  }
  slowest.emplace(text.substr(0, colon));
  std::string& chosen = values_["TICKTREE_MODE"];
  if (!chosen.empty() && chosen != "summary")
    throw Error(
        fmt::format("--keep-slowest is a kind of summary, and does not go with --mode {}.", chosen),
        Error::kWrongUsage);
  chosen = "summary";
}

// Also refuses what this system lacks.
void RecordingOptions::read_foreign_calls() {
  follows_waits = !values_["TICKTREE_WAITS"].empty();
  follows_libraries = !values_["TICKTREE_IMPORTS"].empty() || !values_["TICKTREE_EXPORTS"].empty();
#if defined(_WIN32)
  for (const std::string option : {"--waits", "--leaks", "--snapshot-signal"}) {
    if (values_[variable_of(option)].empty()) continue;
    throw Error(option + " does not work on Windows." +
                    (option == "--leaks"   ? " --memory shows what was not freed at exit."
                     : option == "--waits" ? " --imports 'Wait*' times the calls that wait."
                                           : " Use `ticktree snapshot PID`."),
                Error::kWrongUsage);
  }
#elif !defined(__linux__) || !defined(__x86_64__)
  if (follows_waits || follows_libraries)
    throw Error("--waits, --imports and --exports need an x86-64 processor.", Error::kWrongUsage);
#endif
}

void RecordingOptions::read_rules_from_environment() {
  if (const auto path = os::variable("TICKTREE_RULES"))
    rules.parse(callgraph::read_config_file(*path, Rules::kMaxBytes), *path);
  rules.add_variables([](const std::string& keyword) {
    return os::variable(variable_of("--" + keyword)).value_or("");
  });
}

void RecordingOptions::complete() {
  for (const Option& option : twins_.all) {
    const std::string name = variable_of(option.names);
    const std::optional<std::string> value = os::variable(name);
    if (!value || !values_[name].empty() || (option.value_name.empty() && !is_on(name, *value)))
      continue;
    try {
      option.take(*value);
    } catch (const Error& error) {
      throw Error(fmt::format("in {}: {}", name, error.what()), error.status());
    }
  }
  if (rules.empty()) {
    read_rules_from_environment();
  } else {
    for (const char* option : kRuleOptions) {
      if (os::variable(variable_of(option)))
        tell(variable_of(option) + " is ignored, because the options have rules.");
    }
  }
  if (rules.text().size() > Rules::kMaxBytes)
    throw Error("the rules are larger than 96 KiB. Use globs to shorten them.", Error::kWrongUsage);
  const std::string& size = values_["TICKTREE_MAX_SIZE"];
  if (!size.empty() && format::parse_size(size.c_str()) < format::kSmallestMaxSize)
    throw Error(
        fmt::format("--max-size takes a size of 1M or more, such as 500M or 2G, not \"{}\".", size),
        Error::kWrongUsage);
  read_foreign_calls();
  const std::string& signal = values_["TICKTREE_SNAPSHOT_SIGNAL"];
  if (!signal.empty() && !format::snapshot_signal(signal.c_str()))
    throw Error(fmt::format("--snapshot-signal takes, on Linux, USR1, USR2, HUP, QUIT, URG, WINCH, "
                            "PROF, PWR or the number of a signal that can be caught, not \"{}\".",
                            signal),
                Error::kWrongUsage);
  read_slowest();
  mode = values_["TICKTREE_MODE"];
  const bool finds_leaks = !values_["TICKTREE_LEAKS"].empty();
  follows_heap = finds_leaks || !values_["TICKTREE_MEMORY"].empty();
  if (finds_leaks && !mode.empty() && mode != "trace") {
    throw Error(fmt::format("--leaks needs every allocation and free, which --mode {} does not "
                            "keep. Use --default off to leave out the calls.",
                            mode),
                Error::kWrongUsage);
  }
}

std::map<std::string, std::string> RecordingOptions::variables() const {
  std::map<std::string, std::string> variables = values_;
  for (const char* option : kRuleOptions) variables[variable_of(option)] = "";
  variables["TICKTREE_PLAN"] = "";
  return variables;
}

}  // namespace ticktree::cli
