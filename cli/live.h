// top --live: redraws the last few seconds of a running program, until Ctrl-C or its end.
#pragma once

#include "cli/common/reading.h"

namespace ticktree::cli {

// `reader.traces` is a process's id, the traces that are being written, or empty for the newest.
void show_live(const ReaderOptions& reader, report::ViewOptions view);

}  // namespace ticktree::cli
