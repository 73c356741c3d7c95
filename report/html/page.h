// The HTML report: one file that holds the page of report/web/ and its data.
#pragma once

#include <ostream>

#include "report/style/job.h"

namespace ticktree::report {

void write_html(const Job& job, std::ostream& out);

}  // namespace ticktree::report
