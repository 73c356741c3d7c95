// Hits and time by line, beside the source.
#pragma once

#include "report/text/view.h"

namespace ticktree::report {

// The longest lines, in the order of their files. Throws if the profile has none.
void write_lines(const callgraph::Profile& profile, std::uint64_t recorded_unix_ns,
                 const ViewOptions& options, std::ostream& out);

// Those that samples fell on most. Addresses are those of the module's file, as objdump shows them.
void write_instructions(const callgraph::Profile& profile, const ViewOptions& options,
                        std::ostream& out);

}  // namespace ticktree::report
