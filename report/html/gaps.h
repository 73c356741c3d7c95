// The stretches of a thread whose single calls are not in the trace: past a size limit, between the
// slowest calls of a summary, overwritten in a flight recording, lost or damaged.
#pragma once

#include <vector>

#include "callgraph/loaded_process.h"

namespace ticktree::report {

struct Gap {
  callgraph::Nanoseconds begin_ns = 0;
  callgraph::Nanoseconds end_ns = 0;
};

// In order, and cut to `profile`. Only if `has_damage` is every chunk read.
std::vector<Gap> find_gaps(const callgraph::LoadedProcess& process,
                           const callgraph::ThreadInfo& thread, const callgraph::Profile& profile,
                           bool has_damage);

}  // namespace ticktree::report
