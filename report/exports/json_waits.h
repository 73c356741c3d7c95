// The JSON report's fields about what --waits found.
#pragma once

#include <ostream>

#include "callgraph/model/profile.h"

namespace ticktree::report {

// Each field comes after a comma.
void write_wait_fields(const callgraph::Profile& profile, std::ostream& out);

}  // namespace ticktree::report
