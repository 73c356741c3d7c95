// Hits and time by line, from the events of basic blocks. A block counts for its first line, and
// runs until the next one starts or its function ends, less the recorded calls that it makes.
#pragma once

#include "callgraph/replay/loaded_process.h"

namespace ticktree::callgraph {

// Adds the process's lines to `profile.lines`.
void add_line_times(const LoadedProcess& process, Profile& profile);

}  // namespace ticktree::callgraph
