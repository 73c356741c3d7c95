// One row per function, quoted as in RFC 4180. A field that was not measured is empty.
#include <fmt/format.h>

#include "report/exports/exports.h"
#include "report/text/view.h"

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

}  // namespace

void write_csv(const Job& job, std::ostream& out) {
  const callgraph::Profile& profile = job.profile;
  out << "name,kind,signature,module,file,line,calls,self_ns,total_ns,self_percent,min_ns,mean_ns,"
         "p50_ns,p99_ns,max_ns,"
         "allocations,allocated_bytes,at_peak_bytes,unfreed_bytes,lost_bytes,"
         "running_ns,blocked_ns,preempted_ns,total_running_ns,total_blocked_ns,total_preempted_ns,"
         "muted\n";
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
    out << (profile.has_allocations
                ? fmt::format("{},{},", row->self.allocations, row->self.allocated_bytes)
                : ",,");
    out << (profile.heap ? fmt::format("{},{},", row->self.at_peak_bytes, row->self.unfreed_bytes)
                         : ",,");
    out << (profile.heap && profile.heap->is_scanned() ? std::to_string(row->self.lost_bytes) : "");
    for (const callgraph::Costs* costs : {&row->self, &row->total}) {
      out << (profile.has_waits
                  ? fmt::format(",{},{},{}", costs->running(), costs->blocked, costs->preempted)
                  : ",,,");
    }
    out << (row->untimed_calls ? ",1\n" : ",0\n");
  }
}

}  // namespace ticktree::report
