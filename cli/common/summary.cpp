#include "cli/common/summary.h"

#include <fmt/format.h>

#include <iostream>
#include <sstream>

#include "callgraph/aggregate/build_profile.h"
#include "cli/common/console.h"
#include "recorder/launch/run.h"
#include "report/style/units.h"
#include "report/text/memory.h"
#include "report/text/view.h"
#include "report/text/waits.h"

namespace ticktree::cli {

void print_summary(callgraph::Recording& sealed, const std::filesystem::path& trace,
                   bool is_quiet) {
  constexpr std::size_t kSummaryRows = 12;
  const callgraph::Profile profile = callgraph::build_profile(sealed, {});
  report::ViewOptions view = {.terminal = standard_error(), .limit = kSummaryRows};
  if (trace.has_parent_path() || trace.extension() != ".ticks") view.trace_name = trace.string();
  // In one piece, since other ranks may be printing too. Of a job, only the first says it all.
  std::ostringstream out;
  const bool is_brief = is_quiet || recorder::job_rank().value_or("0") != "0";
  if (!is_brief) {
    report::write_headline(profile, view, out << '\n');
    if (!profile.rows.empty() || !profile.heap) report::write_first_top(profile, view, out);
    report::write_waits_summary(profile, view, out);
    report::write_memory_summary(profile, view, out);
  }
  report::write_diagnostics(is_brief ? profile.diagnostics.losses() : profile.diagnostics,
                            view.terminal, out);
  if (!is_quiet)
    out << fmt::format("\nSaved {} ({}).", report::printable(trace.string()),
                       report::bytes_text(std::filesystem::file_size(trace)));
  if (!is_brief && profile.rows.empty() && profile.heap)
    out << '\n';
  else if (!is_brief)
    report::write_next_steps(profile, view, out);
  std::cerr << out.str() + (is_brief && !is_quiet ? "\n" : "");
}

}  // namespace ticktree::cli
