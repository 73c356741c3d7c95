// One row per function, quoted as in RFC 4180. A field that was not measured is empty.
#include <fmt/format.h>

#include "callgraph/model/interval.h"
#include "callgraph/model/sorting.h"
#include "report/exports/exports.h"

namespace ticktree::report {
namespace {

std::string field(std::string text) {
  // A spreadsheet would take these as the start of a formula.
  if (!text.empty() && std::string_view("=+-@\t\r").find(text[0]) != std::string_view::npos)
    text.insert(0, "'");
  if (text.find_first_of(",;\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

struct MetricColumn {
  const callgraph::Metric* metric;
  bool is_total;
};

// A function's own amounts, and then those with its callees'.
std::vector<MetricColumn> metric_columns(const callgraph::Profile& profile, bool from_samples) {
  std::vector<MetricColumn> columns;
  for (const bool is_total : {false, true}) {
    for (const callgraph::Metric& metric : callgraph::all_metrics()) {
      if (metric.is_from_samples != from_samples) continue;
      if (from_samples && !metric.is_measured(profile)) continue;
      if (is_total ? metric.has_csv_total : !metric.field.empty())
        columns.push_back({&metric, is_total});
    }
  }
  return columns;
}

void write_names(const std::vector<MetricColumn>& columns, std::ostream& out) {
  for (const auto& [metric, is_total] : columns)
    out << ',' << (is_total ? "total_" : "") << metric->field;
}

void write_amounts(const std::vector<MetricColumn>& columns, const callgraph::Profile& profile,
                   const callgraph::Row& row, std::ostream& out) {
  for (const auto& [metric, is_total] : columns) {
    out << ',';
    if (metric->is_measured(profile)) out << metric->of(is_total ? row.total : row.self, row.calls);
  }
}

}  // namespace

void write_csv(const Job& job, std::ostream& out) {
  const callgraph::Profile& profile = job.profile;
  out << "name,kind,signature,module,file,line,calls,self_ns,total_ns,self_percent,min_ns,mean_ns,"
         "p50_ns,p99_ns,max_ns";
  // Scripts rely on the columns' positions, so those that come and go are last.
  const std::vector<MetricColumn> fixed = metric_columns(profile, false);
  const std::vector<MetricColumn> sampled = metric_columns(profile, true);
  write_names(fixed, out);
  out << ",muted,self_low_ns,self_high_ns";
  write_names(sampled, out);
  out << '\n';
  for (const callgraph::Row* row : sorted_rows(profile, job.options.sort)) {
    const callgraph::Function& function = profile.function(row->function);
    const callgraph::Durations& durations = row->durations;
    const auto whole = static_cast<double>(profile.total().time);
    out << fmt::format("{},{},{},{},{},{},{},{},{},{:.3f},", field(function.name),
                       kind_name(function.kind), field(function.signature), field(function.module),
                       field(function.file), function.line ? std::to_string(function.line) : "",
                       profile.has_calls(row->function) ? std::to_string(row->calls) : "",
                       row->self.time, row->total.time,
                       whole > 0 ? 100 * static_cast<double>(row->self.time) / whole : 0);
    out << (durations.count() ? fmt::format("{},{},{},{},{}", durations.min(), durations.mean(),
                                            durations.percentile(0.5), durations.percentile(0.99),
                                            durations.max())
                              : ",,,,");
    write_amounts(fixed, profile, *row, out);
    const callgraph::Interval self = self_interval(profile, *row);
    out << fmt::format(",{},{},{}", row->untimed_calls ? 1 : 0, self.low, self.high);
    write_amounts(sampled, profile, *row, out);
    out << '\n';
  }
}

}  // namespace ticktree::report
