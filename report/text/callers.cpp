// One function, with its callers above and its callees below.
#include <fmt/format.h>

#include <algorithm>

#include "callgraph/rules/lookup.h"
#include "report/style/columns.h"
#include "report/style/labels.h"
#include "report/style/units.h"
#include "report/text/view.h"

namespace ticktree::report {
namespace {

using callgraph::Costs;
using callgraph::Edge;
using callgraph::FunctionId;
using callgraph::Profile;

constexpr std::size_t kMostMatches = 10;

void write_one(const Profile& profile, const callgraph::Row& row, const ViewOptions& options,
               std::ostream& out) {
  std::vector<const Edge*> above;
  std::vector<const Edge*> below;
  std::vector<FunctionId> shown = {row.function};
  for (const Edge& edge : profile.edges) {
    if (edge.callee == row.function) above.push_back(&edge), shown.push_back(edge.caller);
    if (edge.caller == row.function) below.push_back(&edge), shown.push_back(edge.callee);
  }
  const Labels labels(*profile.functions, shown,
                      std::max<std::size_t>(options.terminal.width, 90) - 56);

  std::vector<Table::Column> columns = {{"share%"}, {"total"}, {"calls"}};
  add_cost_columns(profile, "", columns);
  columns.insert(columns.end(), {{"function", Table::Align::kLeft}, {"", Table::Align::kDimLeft}});
  Table table(std::move(columns));
  const auto add = [&](const Costs& costs, const std::string& calls, const std::string& name,
                       const std::string& place, bool is_bold) {
    std::vector<std::string> cells = {
        percent_text(static_cast<double>(costs.time), static_cast<double>(row.total.time)),
        corrected_time_text(costs), calls};
    add_cost_cells(profile, costs, cells);
    cells.insert(cells.end(), {name, place});
    table.add(std::move(cells), is_bold);
  };
  const auto add_edges = [&](const std::vector<const Edge*>& edges, bool are_callers) {
    const std::size_t count = options.limit ? std::min(options.limit, edges.size()) : edges.size();
    for (std::size_t i = 0; i < count; ++i) {
      const FunctionId other = are_callers ? edges[i]->caller : edges[i]->callee;
      add(edges[i]->total, calls_text(profile, edges[i]->callee, edges[i]->calls),
          (are_callers ? "  from " : "  to   ") + labels[other], place_of(profile.function(other)),
          false);
    }
    if (count < edges.size())
      table.add_line(options.terminal.dim(fmt::format(" ... and {} more.", edges.size() - count)));
  };

  const callgraph::Function& function = profile.function(row.function);
  add_edges(above, true);
  add(row.total, calls_text(profile, row.function, row.calls),
      labels[row.function] + mark_of(profile, row.function), place_of(function), true);
  add(row.self, "", "  (self)", "", false);
  add_edges(below, false);
  table.write(out, options.terminal);

  const callgraph::Durations& durations = row.durations;
  if (!durations.count()) return;
  out << fmt::format("\n A call takes: min {}, mean {}, p50 {}, p99 {}, max {}\n",
                     time_text(durations.min()), time_text(durations.mean()),
                     time_text(durations.percentile(0.5)), time_text(durations.percentile(0.99)),
                     time_text(durations.max()));
}

}  // namespace

void write_callers(const Profile& profile, const std::string& function, const ViewOptions& options,
                   std::ostream& out) {
  const std::vector<FunctionId> found = find_functions(profile, function);
  write_headline(profile, options, out);
  for (std::size_t i = 0; i < std::min(found.size(), kMostMatches); ++i) {
    if (found.size() > 1)
      out << (i ? "\n" : "")
          << options.terminal.bold(printable(profile.function(found[i]).signature.substr(0, 300)))
          << '\n';
    write_one(profile, *profile.row_of(found[i]), options, out);
  }
  if (found.size() > kMostMatches)
    out << fmt::format("\n{} more {}. Give a fuller name.\n", found.size() - kMostMatches,
                       found.size() == kMostMatches + 1 ? "function matches" : "functions match");
}

}  // namespace ticktree::report
