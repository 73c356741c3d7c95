// What to leave out of the next build or run, and what that would gain.
#include <fmt/format.h>

#include <algorithm>

#include "callgraph/answers/advice.h"
#include "report/style/labels.h"
#include "report/style/units.h"
#include "report/text/view.h"

namespace ticktree::report {

using callgraph::Advice;
using callgraph::Profile;
using callgraph::Row;

void write_advised_rules(const Profile& profile, std::ostream& out) {
  const Advice advice = callgraph::advise(profile);
  out << fmt::format(
      "# Hot, tiny functions. Hiding them should cut the slowdown from {:.2f}x to {:.2f}x.\n",
      advice.slowdown(0), advice.slowdown(Advice::kHidingSaves));
  for (const std::string& pattern : patterns_to_hide(profile, advice))
    out << fmt::format("hide \"{}\"\n", printable(pattern));
}

void write_advised_flags(const Profile& profile, std::ostream& out) {
  out << gcc_exclusions(profile, callgraph::advise(profile)) << '\n';
}

void write_advice(const Profile& profile, const ViewOptions& options, std::ostream& out) {
  const Advice advice = callgraph::advise(profile);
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
  const Labels labels(*profile.functions, shown,
                      std::max<std::size_t>(options.terminal.width, 100) - 56);
  Table table({{"hooks"},
               {"calls"},
               {"mean"},
               {"function", Table::Align::kLeft},
               {"", Table::Align::kDimLeft}});
  for (std::size_t i = 0; i < count; ++i) {
    const Row& row = *advice.rows[i];
    table.add({time_text(static_cast<callgraph::Nanoseconds>(advice.hooks_ns(row))),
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
             advice.slowdown(Advice::kHidingSaves), trace);
  if (!gcc_exclusions(profile, advice).empty())
    out << fmt::format(
        "\nWith gcc's -finstrument-functions, add $(ticktree advise --gcc-flags{}); it covers "
        "most.\n",
        trace);
}

}  // namespace ticktree::report
