#include "report/style/columns.h"

#include <fmt/format.h>

#include "callgraph/model/interval.h"
#include "report/style/units.h"

namespace ticktree::report {
namespace {

bool is_column(const callgraph::Metric& metric, const callgraph::Profile& profile) {
  return !metric.column.empty() && metric.is_measured(profile);
}

}  // namespace

void add_cost_columns(const callgraph::Profile& profile, const std::string& prefix,
                      std::vector<Table::Column>& columns) {
  for (const callgraph::Metric& metric : callgraph::all_metrics()) {
    if (is_column(metric, profile)) columns.push_back({prefix + std::string(metric.column)});
  }
}

void add_cost_cells(const callgraph::Profile& profile, const callgraph::Costs& costs,
                    std::vector<std::string>& cells) {
  for (const callgraph::Metric& metric : callgraph::all_metrics()) {
    if (!is_column(metric, profile)) continue;
    const std::uint64_t amount = metric.of(costs, 0);
    const bool is_no_time = !amount && metric.unit == callgraph::Unit::kTime;
    cells.push_back(is_no_time ? "-" : amount_text(metric.unit, amount));
  }
}

std::string corrected_time_text(const callgraph::Costs& costs) {
  return (is_rough(costs) ? "~" : "") + time_text(costs.time);
}

std::string calls_text(const callgraph::Profile& profile, callgraph::FunctionId id,
                       std::uint64_t calls) {
  if (profile.is_undercounted(id)) return with_commas(calls) + "+";
  if (!profile.has_calls(id)) return "-";
  const callgraph::Function& function = profile.function(id);
  const bool is_called =
      function.kind == callgraph::Kind::kFunction || function.kind == callgraph::Kind::kRegion;
  return is_called || calls ? with_commas(calls) : "-";
}

std::string mark_of(const callgraph::Profile& profile, callgraph::FunctionId id) {
  return profile.is_muted(id) ? " (muted)" : profile.function(id).is_inlined ? " (inlined)" : "";
}

std::string note_text(const callgraph::Profile& profile, const callgraph::Note& note) {
  const callgraph::Function& name = profile.function(note.function);
  const format::ValueTotals& totals = note.totals;
  if (name.kind == callgraph::Kind::kMarker)
    return fmt::format("! {} ({})", name.name, counted(totals.count, "time"));
  const std::string last = fmt::format("{} = {}", name.name, number_text(totals.last));
  if (totals.count < 2) return last;
  return fmt::format("{} (last of {}; min {}, mean {}, max {})", last, with_commas(totals.count),
                     number_text(totals.min),
                     number_text(totals.sum / static_cast<double>(totals.count)),
                     number_text(totals.max));
}

}  // namespace ticktree::report
