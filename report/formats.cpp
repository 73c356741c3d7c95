#include "report/formats.h"

#include <array>

#include "callgraph/aggregate/build_profile.h"
#include "callgraph/model/sorting.h"
#include "report/exports/exports.h"
#include "report/html/page.h"
#include "report/text/view.h"

namespace ticktree::report {
namespace {

void write_text(const Job& job, std::ostream& out) {
  write_text_report(job.profile, job.options, out);
}

constexpr std::array kFormats = {
    Format{"text", ".txt ", true, write_text},
    Format{"json", ".json ", true, write_json},
    Format{"csv", ".csv ", false, write_csv},
    Format{"html", ".html .htm ", true, nullptr, true},
    Format{"dot", ".dot .gv ", false, write_dot},
    Format{"svg", ".svg ", false, write_svg},
    Format{"folded", ".folded ", false, write_folded},
    Format{"callgrind", ".callgrind ", false, write_callgrind},
    Format{"pprof", ".pprof .pb.gz ", false, write_pprof, true},
    Format{"perfetto", ".pftrace .perfetto .perfetto-trace ", false, write_perfetto, true},
};

}  // namespace

std::span<const Format> formats() { return kFormats; }

trace::Diagnostics write_report(const Format& format, callgraph::Recording& recording,
                                const callgraph::Query& query, const ViewOptions& options,
                                std::ostream& out) {
  if (!format.write) {
    write_html(recording, query, options, out);
    return {};
  }
  const callgraph::Profile profile = callgraph::build_profile(recording, query);
  callgraph::require_sort_key(profile, options.sort);
  trace::Diagnostics untold = format.shows_diagnostics ? trace::Diagnostics() : profile.diagnostics;
  format.write({recording, query, profile, options, &untold}, out);
  return untold;
}

}  // namespace ticktree::report
