// The HTML report: one file that holds the page of report/web/ and its data.
#pragma once

#include <ostream>
#include <string>

#include "report/style/job.h"

namespace ticktree::report {

// It builds its own profiles, since it needs one for each thread and the timeline too. With
// `before`, it also shows each path's time in that earlier run.
void write_html(callgraph::Recording& recording, const callgraph::Query& query,
                const ViewOptions& options, std::ostream& out,
                const callgraph::Profile* before = nullptr);

// The same page without data, which it fetches from where it was served.
std::string served_page();

}  // namespace ticktree::report
