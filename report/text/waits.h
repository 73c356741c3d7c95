// What --waits found, as text.
#pragma once

#include "report/text/view.h"

namespace ticktree::report {

// Throws if the profile was not recorded with --waits.
void write_waits(const callgraph::Profile& profile, const ViewOptions& options, std::ostream& out);
// The first rows of that, or nothing.
void write_waits_summary(const callgraph::Profile& profile, const ViewOptions& options,
                         std::ostream& out);

}  // namespace ticktree::report
