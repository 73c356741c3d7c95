// The JSON report's fields for the program's own data: arguments, results and logged text.
#pragma once

#include <ostream>

#include "report/style/job.h"

namespace ticktree::report {

// Writes nothing if the trace has none.
void write_data_fields(const Job& job, std::ostream& out);

}  // namespace ticktree::report
