// What --waits found, as text and as fields of the JSON report.
#pragma once

#include "report/view.h"

namespace ticktree::report {

// Throws if the profile was not recorded with --waits.
void write_waits(const callgraph::Profile& profile, const ViewOptions& options, std::ostream& out);
// The first rows of that, or nothing.
void write_waits_summary(const callgraph::Profile& profile, const ViewOptions& options,
                         std::ostream& out);
// Each field comes after a comma.
void write_wait_fields(const callgraph::Profile& profile, std::ostream& out);

}  // namespace ticktree::report
