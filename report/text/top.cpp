// Statistics per function.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "callgraph/model/interval.h"
#include "callgraph/model/sorting.h"
#include "report/style/columns.h"
#include "report/style/labels.h"
#include "report/style/units.h"
#include "report/text/view.h"

namespace ticktree::report {
namespace {

using callgraph::Profile;
using callgraph::Row;

template <typename T>
double real(T value) {
  return static_cast<double>(value);
}

std::vector<const Row*> chosen_rows(const Profile& profile, const ViewOptions& options) {
  std::vector<const Row*> rows = sorted_rows(profile, options.sort);
  std::erase_if(rows, [&](const Row* row) {
    return 100 * real((options.sort == "self" ? row->self : row->total).time) <
           options.min_share * real(profile.total().time);
  });
  if (options.limit && rows.size() > options.limit) rows.resize(options.limit);
  return rows;
}

std::string interval_text(const callgraph::Interval& interval) {
  return time_text(interval.low) + " to " + time_text(interval.high);
}

// Names get what the numbers and the widest place leave over.
Labels labels_for(const Profile& profile, const std::vector<const Row*>& rows, std::size_t taken,
                  const Terminal& terminal) {
  std::vector<callgraph::FunctionId> shown;
  std::size_t place_width = 0;
  for (const Row* row : rows) {
    shown.push_back(row->function);
    place_width = std::max(place_width, columns_of(place_of(profile.function(row->function))));
  }
  taken += place_width + 2;
  return {*profile.functions, shown, terminal.width > taken + 28 ? terminal.width - taken : 28};
}

std::size_t width_of(const std::vector<Table::Column>& columns,
                     const std::vector<std::vector<std::string>>& numbers) {
  std::size_t total = 1;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    std::size_t width = columns[i].title.size();
    for (const std::vector<std::string>& cells : numbers) width = std::max(width, cells[i].size());
    total += width + 2;
  }
  return total;
}

void write_rows(const Profile& profile, const std::vector<const Row*>& rows,
                std::vector<Table::Column> columns, std::vector<std::vector<std::string>> numbers,
                const Terminal& terminal, std::ostream& out) {
  const Labels labels = labels_for(profile, rows, width_of(columns, numbers), terminal);
  columns.insert(columns.end(), {{"function", Table::Align::kLeft}, {"", Table::Align::kDimLeft}});
  Table table(std::move(columns));
  for (std::size_t i = 0; i < rows.size(); ++i) {
    numbers[i].insert(numbers[i].end(),
                      {labels[rows[i]->function] + mark_of(profile, rows[i]->function),
                       place_of(profile.function(rows[i]->function))});
    table.add(std::move(numbers[i]));
  }
  table.write(out, terminal);
}

}  // namespace

void write_top(const Profile& profile, const ViewOptions& options, std::ostream& out) {
  const std::vector<const Row*> rows = chosen_rows(profile, options);
  const bool is_wide =
      options.is_wide || options.sort == "min" || options.sort == "mean" || options.sort == "max";
  const bool is_by_running = options.sort == "running";
  std::vector<Table::Column> columns = {{"self%"}, {"self"}, {"total"}, {"calls"}};
  if (is_by_running) columns = {{"running%"}, {"running"}, {"self"}, {"total"}, {"calls"}};
  if (is_wide) columns.insert(columns.end(), {{"min"}, {"mean"}});
  // Those of a single call would only repeat its total.
  const bool has_percentiles =
      is_wide || options.sort == "p50" || options.sort == "p99" ||
      std::ranges::any_of(profile.rows, [](const Row& row) { return row.calls > 1; });
  if (has_percentiles) columns.insert(columns.end(), {{"p50"}, {"p99"}});
  if (is_wide) columns.push_back({"max"});
  // What the rows are sorted by is shown, even if it has no column otherwise.
  const callgraph::Metric* extra = callgraph::metric_sorted_by(options.sort);
  if (extra && (is_by_running || extra->field.empty() || !extra->column.empty())) extra = nullptr;
  if (extra) columns.push_back({options.sort});
  if (options.is_wide) columns.push_back({"self, 9 in 10"});
  add_cost_columns(profile, "", columns);
  if (is_wide) add_cost_columns(profile, "total ", columns);

  std::vector<std::vector<std::string>> numbers;
  bool has_estimates = false;
  for (const Row* row : rows) {
    const callgraph::Durations& durations = row->durations;
    const bool has_rough_durations =
        durations.count() && callgraph::has_rough_durations(profile, *row);
    const auto known = [&](callgraph::Nanoseconds time) {
      return durations.count() ? (has_rough_durations ? "~" : "") + time_text(time) : "-";
    };
    const bool is_rough = callgraph::is_rough(row->self.time, self_interval(profile, *row));
    std::vector<std::string>& cells = numbers.emplace_back();
    if (is_by_running) {
      cells = {percent_text(real(row->self.running()), real(profile.total().running())),
               time_text(row->self.running())};
    } else {
      cells = {percent_text(real(row->self.time), real(profile.total().time))};
    }
    cells.insert(cells.end(),
                 {(is_rough ? "~" : "") + time_text(row->self.time),
                  corrected_time_text(row->total), calls_text(profile, row->function, row->calls)});
    if (is_wide) cells.insert(cells.end(), {known(durations.min()), known(durations.mean())});
    if (has_percentiles)
      cells.insert(cells.end(),
                   {known(durations.percentile(0.5)), known(durations.percentile(0.99))});
    if (is_wide) cells.push_back(known(durations.max()));
    if (extra) cells.push_back(amount_text(extra->unit, extra->of(row->self, row->calls)));
    if (options.is_wide) cells.push_back(interval_text(self_interval(profile, *row)));
    add_cost_cells(profile, row->self, cells);
    if (is_wide) add_cost_cells(profile, row->total, cells);
    has_estimates |= is_rough || callgraph::is_rough(row->total) || has_rough_durations;
  }
  write_rows(profile, rows, std::move(columns), std::move(numbers), options.terminal, out);

  std::string footer =
      rows.size() < profile.rows.size()
          ? fmt::format(" ... and {} more.", with_commas(profile.rows.size() - rows.size()))
          : "";
  if (has_estimates) footer += " ~ marks a time that may be off by a third or more.";
  if (!footer.empty()) out << options.terminal.dim(footer) << '\n';
}

void write_first_top(const Profile& profile, ViewOptions options, std::ostream& out) {
  if (options.sort == "self" && is_mostly_idle(profile)) {
    options.sort = "running";
    out << fmt::format(
        "The threads waited for {} of their time, so this is by running time.\n\n",
        percent_text(real(profile.total().blocked), real(profile.total().time)) + "%");
  }
  write_top(profile, options, out);
}

void write_live_top(const Profile& profile, callgraph::Nanoseconds length_ns, ViewOptions options,
                    std::ostream& out) {
  const bool knows_running = callgraph::metric_sorted_by("running")->is_measured(profile);
  if (options.sort == "self" && knows_running) options.sort = "running";
  const auto per_second = [length_ns](std::uint64_t count) {
    return static_cast<std::uint64_t>(std::llround(real(count) * 1e9 / real(length_ns)));
  };
  const auto share = [&](const callgraph::Costs& costs) {
    return fmt::format("{:.1f}",
                       100 * real(knows_running ? costs.running() : costs.time) / real(length_ns));
  };
  std::uint64_t calls = 0;
  for (const Row& row : profile.rows) calls += row.calls;
  out << options.terminal.bold(printable(profile.processes.at(0).program))
      << fmt::format(", the last {}: {} calls a second", time_text(length_ns),
                     with_commas(per_second(calls)))
      << (knows_running ? fmt::format(", {}% of a processor.\n\n", share(profile.total()))
                        : ". With no samples yet, waiting counts too.\n\n");

  const std::vector<const Row*> rows = chosen_rows(profile, options);
  std::vector<std::vector<std::string>> numbers;
  for (const Row* row : rows) {
    const auto percentile = [&](double part) {
      if (!row->durations.count()) return std::string("-");
      return (callgraph::has_rough_durations(profile, *row) ? "~" : "") +
             time_text(row->durations.percentile(part));
    };
    numbers.push_back({share(row->self), share(row->total),
                       calls_text(profile, row->function, per_second(row->calls)), percentile(0.5),
                       percentile(0.99)});
  }
  write_rows(profile, rows,
             {{knows_running ? "running%" : "self%"}, {"total%"}, {"calls/s"}, {"p50"}, {"p99"}},
             std::move(numbers), options.terminal, out);
  write_diagnostics(profile.diagnostics.losses(), options.terminal, out);
}

void write_spread(const Profile& profile, const ViewOptions& options, std::ostream& out) {
  if (profile.spreads.empty()) return;
  std::vector<const Row*> rows = chosen_rows(profile, options);
  std::erase_if(rows, [&](const Row* row) {
    const auto spread = profile.spreads.find(row->function);
    return spread == profile.spreads.end() || spread->second.processes < 2;
  });
  if (rows.empty()) return;
  const auto who = [&profile](std::uint32_t index) {
    const callgraph::ProcessInfo& process = profile.processes[index];
    return process.rank ? fmt::format("rank {}", *process.rank)
                        : fmt::format("pid {}", process.pid);
  };
  std::vector<std::vector<std::string>> numbers;
  for (const Row* row : rows) {
    const callgraph::Spread& spread = profile.spreads.at(row->function);
    numbers.push_back({with_commas(spread.processes), time_text(spread.least_ns),
                       who(spread.least_process), time_text(row->self.time / spread.processes),
                       time_text(spread.most_ns), who(spread.most_process)});
  }
  out << '\n' << options.terminal.bold("Self time between processes") << '\n';
  write_rows(profile, rows,
             {{"processes"},
              {"least"},
              {"in", Table::Align::kDimLeft},
              {"mean"},
              {"most"},
              {"in", Table::Align::kDimLeft}},
             std::move(numbers), options.terminal, out);
}

}  // namespace ticktree::report
