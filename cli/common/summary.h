// What `run` and `attach` print of the trace that they have just sealed.
#pragma once

#include <filesystem>

#include "callgraph/replay/recording.h"

namespace ticktree::cli {

// To the standard error. If `is_quiet`, only what is missing from the trace.
void print_summary(callgraph::Recording& sealed, const std::filesystem::path& trace, bool is_quiet);

}  // namespace ticktree::cli
