// What to leave out of the next build or run, and what that would gain.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "callgraph/pattern.h"
#include "report/labels.h"
#include "report/units.h"
#include "report/view.h"
#include "symbolizer/names.h"

namespace ticktree::report {
namespace {

using callgraph::Profile;
using callgraph::Row;

// In units of one call's hooks, as for --adaptive.
constexpr double kTiny = 48;
constexpr double kWorthListing = 0.002;  // Of the measured time.
// A hidden call still reaches the hook, which then does about a third of its work.
constexpr double kHidingSaves = 0.65;

struct Advice {
  std::vector<const Row*> rows;
  double hook_ns = 0;
  double measured_ns = 0;
  double overhead_ns = 0;
  double saved_ns = 0;

  double slowdown(double share_saved) const {
    return 1 + (overhead_ns - share_saved * saved_ns) / std::max(measured_ns - overhead_ns, 1.0);
  }
};

double timed_calls(const Row& row) { return static_cast<double>(row.calls - row.untimed_calls); }

bool is_tiny(const Row& row, const Advice& advice) {
  return static_cast<double>(row.durations.mean()) < kTiny * advice.hook_ns;
}

Advice choose(const Profile& profile) {
  Advice advice;
  for (const callgraph::ProcessInfo& process : profile.processes)
    advice.hook_ns = std::max(advice.hook_ns, process.hook_ns);
  advice.overhead_ns = static_cast<double>(profile.total().correction);
  advice.measured_ns = static_cast<double>(profile.total().time) + advice.overhead_ns;
  for (const Row& row : profile.rows) {
    const double cost = timed_calls(row) * advice.hook_ns;

    if (profile.function(row.function).kind != callgraph::Kind::kFunction ||
        !row.durations.count() || !is_tiny(row, advice) ||
        cost < kWorthListing * advice.measured_ns)
      continue;
    advice.rows.push_back(&row);
    advice.saved_ns += cost;
  }
  advice.saved_ns = std::min(advice.saved_ns, advice.overhead_ns);
  std::ranges::stable_sort(advice.rows, std::greater(),
                           [](const Row* row) { return timed_calls(*row); });
  return advice;
}

std::string plain_name(const Profile& profile, const Row& row) {
  return symbolizer::without_template_arguments(profile.function(row.function).name);
}

// gcc matches substrings of its own spelling of a name, so only the last part can be relied on,
// and only if no function that should stay has it in its name.
std::string gcc_flags(const Profile& profile, const Advice& advice) {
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

}  // namespace

void write_advised_rules(const Profile& profile, std::ostream& out) {
  const Advice advice = choose(profile);
  out << fmt::format(
      "# Hot, tiny functions. Hiding them should cut the slowdown from {:.2f}x to {:.2f}x.\n",
      advice.slowdown(0), advice.slowdown(kHidingSaves));
  std::set<std::string> listed;
  for (const Row* row : advice.rows) {
    const callgraph::Function& function = profile.function(row->function);
    // An overload or another instance may be what the profile is about.
    for (const std::string& name : {plain_name(profile, *row), function.signature}) {
      const callgraph::Pattern pattern(name);
      const auto would_hit = [&](const Row& other) {
        return !is_tiny(other, advice) && pattern.matches(profile.function(other.function));
      };
      if (!listed.contains(name) &&
          (!pattern.matches(function) || std::ranges::any_of(profile.rows, would_hit)))
        continue;
      if (listed.insert(name).second) out << fmt::format("hide \"{}\"\n", printable(name));
      break;
    }
  }
}

void write_advised_flags(const Profile& profile, std::ostream& out) {
  out << gcc_flags(profile, choose(profile)) << '\n';
}

void write_advice(const Profile& profile, const ViewOptions& options, std::ostream& out) {
  const Advice advice = choose(profile);
  write_headline(profile, options, out);
  if (advice.rows.empty()) {
    out << fmt::format(
        "The slowdown is about {:.2f}x, and no function adds enough to it to be worth leaving "
        "out.\n",
        advice.slowdown(0));
    return;
  }
  const std::size_t count =
      options.limit ? std::min(options.limit, advice.rows.size()) : advice.rows.size();
  std::vector<callgraph::FunctionId> shown;
  for (std::size_t i = 0; i < count; ++i) shown.push_back(advice.rows[i]->function);
  const Labels labels(*profile.functions, shown, 44);
  Table table({{"hooks"},
               {"calls"},
               {"mean"},
               {"function", Table::Align::kLeft},
               {"", Table::Align::kDimLeft}});
  for (std::size_t i = 0; i < count; ++i) {
    const Row& row = *advice.rows[i];
    table.add({time_text(static_cast<callgraph::Nanoseconds>(timed_calls(row) * advice.hook_ns)),
               with_commas(row.calls), time_text(row.durations.mean()), labels[row.function],
               place_of(profile.function(row.function))});
  }
  if (count < advice.rows.size())
    table.add_line(
        options.terminal.dim(fmt::format(" ... and {} more.", advice.rows.size() - count)));
  table.write(out, options.terminal);

  const std::string trace = trace_argument(options);
  out << fmt::format("\nThese {} make the program about {:.2f}x as slow. To expect instead:\n\n",
                     counted(advice.rows.size(), "function"), advice.slowdown(0))
      << fmt::format("  {:.2f}x  ticktree run --adaptive PROGRAM\n", advice.slowdown(1))
      << fmt::format("  {:.2f}x  mark them __attribute__((no_instrument_function)), and rebuild\n",
                     advice.slowdown(1))
      << fmt::format(
             "  {:.2f}x  ticktree advise --rules-file{} > quiet.rules; ticktree run --rules "
             "quiet.rules PROGRAM\n",
             advice.slowdown(kHidingSaves), trace);
  if (!gcc_flags(profile, advice).empty())
    out << fmt::format(
        "\nWith gcc's -finstrument-functions, add $(ticktree advise --gcc-flags{}); it covers "
        "most.\n",
        trace);
}

}  // namespace ticktree::report
