// One row per function, quoted as in RFC 4180. A field that was not measured is empty.
#include <fmt/format.h>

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
std::vector<MetricColumn> metric_columns() {
  std::vector<MetricColumn> columns;
  for (const bool is_total : {false, true}) {
    for (const callgraph::Metric& metric : callgraph::all_metrics()) {
      if (is_total ? metric.has_csv_total : !metric.field.empty())
        columns.push_back({&metric, is_total});
    }
  }
  return columns;
}

}  // namespace

void write_csv(const Job& job, std::ostream& out) {
  const callgraph::Profile& profile = job.profile;
  out << "name,kind,signature,module,file,line,calls,self_ns,total_ns,self_percent,min_ns,mean_ns,"
         "p50_ns,p99_ns,max_ns,";
  const std::vector<MetricColumn> columns = metric_columns();
  for (const auto& [metric, is_total] : columns)
    out << (is_total ? "total_" : "") << metric->field << ',';
  out << "muted\n";
  for (const callgraph::Row* row : sorted_rows(profile, job.options.sort)) {
    const callgraph::Function& function = profile.function(row->function);
    const callgraph::Durations& durations = row->durations;
    const auto whole = static_cast<double>(profile.total().time);
    out << fmt::format("{},{},{},{},{},{},{},{},{},{:.3f},", field(function.name),
                       kind_name(function.kind), field(function.signature), field(function.module),
                       field(function.file), function.line ? std::to_string(function.line) : "",
                       row->calls, row->self.time, row->total.time,
                       whole > 0 ? 100 * static_cast<double>(row->self.time) / whole : 0);
    out << (durations.count() ? fmt::format("{},{},{},{},{},", durations.min(), durations.mean(),
                                            durations.percentile(0.5), durations.percentile(0.99),
                                            durations.max())
                              : ",,,,,");
    for (const auto& [metric, is_total] : columns) {
      if (metric->is_measured(profile))
        out << metric->of(is_total ? row->total : row->self, row->calls);
      out << ',';
    }
    out << (row->untimed_calls ? "1\n" : "0\n");
  }
}

}  // namespace ticktree::report
