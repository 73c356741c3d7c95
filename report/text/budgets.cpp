#include "report/text/budgets.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "report/style/units.h"

namespace ticktree::report {
namespace {

// Counts and sizes are written in full, since a budget may be missed by one.
std::string exact_text(callgraph::Unit unit, double amount) {
  if (unit == callgraph::Unit::kTime) return time_of(amount);
  const std::string number = amount == std::floor(amount) && amount >= 0
                                 ? with_commas(static_cast<std::uint64_t>(amount))
                                 : number_text(amount);
  return unit == callgraph::Unit::kBytes ? number + " B" : number;
}

}  // namespace

void write_budgets(std::span<const callgraph::Budget> budgets,
                   std::span<const callgraph::Outcome> outcomes, const Terminal& terminal,
                   std::ostream& out) {
  constexpr std::array kWords = {"pass", "inconclusive", "FAIL"};
  using Align = Table::Align;
  Table table({{"verdict", Align::kLeft},
               {"measured"},
               {"limit"},
               {"budget", Align::kLeft},
               {"", Align::kDimLeft}});
  std::array<std::size_t, kWords.size()> counts{};
  for (std::size_t i = 0; i < budgets.size(); ++i) {
    const callgraph::Outcome& outcome = outcomes[i];
    const auto index = static_cast<std::size_t>(outcome.verdict);
    ++counts.at(index);
    table.add({kWords.at(index), exact_text(outcome.unit, outcome.measured),
               exact_text(outcome.unit, outcome.limit), budgets[i].text, outcome.remark},
              outcome.verdict == callgraph::Outcome::Verdict::kFail);
  }
  const auto [passed, inconclusive, failed] = counts;
  out << terminal.bold(fmt::format("Budgets: {} exceeded, {} inconclusive, {} kept.", failed,
                                   inconclusive, passed))
      << "\n\n";
  table.write(out, terminal);
}

}  // namespace ticktree::report
