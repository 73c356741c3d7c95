// The user's terminal, if there is one: colour, width and a progress bar.
#pragma once

#include <string>

#include "callgraph/replay/recording.h"
#include "report/style/table.h"

namespace ticktree::cli {

report::Terminal standard_output();
report::Terminal standard_error();

// Draws a bar on the standard error once work has taken a while. Empty if that is no terminal.
callgraph::Progress progress_bar(const std::string& title);

// "ticktree: ..." on the standard error.
void tell(const std::string& message);

}  // namespace ticktree::cli
