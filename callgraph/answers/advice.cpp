#include "callgraph/answers/advice.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "callgraph/rules/pattern.h"
#include "symbolizer/names/names.h"

namespace ticktree::callgraph {
namespace {

// A function is tiny if its mean call is shorter than this many calls' hooks, as for --adaptive.
constexpr double kTinyInHooks = 48;
// Its hooks must take this share of the measured time for it to be listed.
constexpr double kWorthListing = 0.002;

double timed_calls(const Row& row) { return static_cast<double>(row.calls - row.untimed_calls); }

bool is_tiny(const Row& row, const Advice& advice) {
  return static_cast<double>(row.durations.mean()) < kTinyInHooks * advice.hook_ns;
}

std::string plain_name(const Profile& profile, const Row& row) {
  return symbolizer::without_template_arguments(profile.function(row.function).name);
}

}  // namespace

double Advice::hooks_ns(const Row& row) const { return timed_calls(row) * hook_ns; }

double Advice::slowdown(double share_saved) const {
  return 1 + (overhead_ns - share_saved * saved_ns) / std::max(measured_ns - overhead_ns, 1.0);
}

Advice advise(const Profile& profile) {
  Advice advice;
  for (const ProcessInfo& process : profile.processes)
    advice.hook_ns = std::max(advice.hook_ns, process.hook_ns);
  advice.overhead_ns = static_cast<double>(profile.total().correction);
  advice.measured_ns = static_cast<double>(profile.total().time) + advice.overhead_ns;
  for (const Row& row : profile.rows) {
    const double cost = advice.hooks_ns(row);
    if (profile.function(row.function).kind != Kind::kFunction || !row.durations.count() ||
        !is_tiny(row, advice) || cost < kWorthListing * advice.measured_ns)
      continue;
    advice.rows.push_back(&row);
    advice.saved_ns += cost;
  }
  advice.saved_ns = std::min(advice.saved_ns, advice.overhead_ns);
  std::ranges::stable_sort(advice.rows, std::greater(),
                           [](const Row* row) { return timed_calls(*row); });
  return advice;
}

std::vector<std::string> patterns_to_hide(const Profile& profile, const Advice& advice) {
  std::vector<std::string> patterns;
  std::set<std::string> listed;
  for (const Row* row : advice.rows) {
    const Function& function = profile.function(row->function);
    // An overload or another instance may be what the profile is about.
    for (const std::string& name : {plain_name(profile, *row), function.signature}) {
      const Pattern pattern(name);
      const auto would_hit = [&](const Row& other) {
        return !is_tiny(other, advice) && pattern.matches(profile.function(other.function));
      };
      if (!listed.contains(name) &&
          (!pattern.matches(function) || std::ranges::any_of(profile.rows, would_hit)))
        continue;
      if (listed.insert(name).second) patterns.push_back(name);
      break;
    }
  }
  return patterns;
}

// gcc matches substrings of its own spelling of a name, so only the last part can be relied on,
// and only if no function that should stay has it in its name.
std::string gcc_exclusions(const Profile& profile, const Advice& advice) {
  std::set<std::string> words;
  bool has_system = false;
  for (const Row* row : advice.rows) {
    const std::string name = plain_name(profile, *row);
    const std::string word = name.substr(name.rfind(':') + 1);
    const auto would_hit = [&](const Row& other) {
      return !is_tiny(other, advice) &&
             profile.function(other.function).name.find(word) != std::string::npos;
    };
    const bool is_system = profile.function(row->function).is_system;
    has_system |= is_system;
    const bool is_identifier = word.find_first_of(" ,(){}<>=+-*[]!&|") == std::string::npos;
    if (!is_system && is_identifier && word.size() > 3 &&
        std::ranges::none_of(profile.rows, would_hit))
      words.insert(word);
  }
  std::string flags =
      has_system ? "-finstrument-functions-exclude-file-list=/usr/include/,/include/c++/" : "";
  if (!words.empty())
    flags += fmt::format("{}-finstrument-functions-exclude-function-list={}",
                         flags.empty() ? "" : " ", fmt::join(words, ","));
  return flags;
}

}  // namespace ticktree::callgraph
