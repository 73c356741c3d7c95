// The stretches of a thread whose single calls are not in the trace: past a size limit, between the
// slowest calls of a summary, overwritten in a flight recording, lost or damaged.
#pragma once

#include <vector>

#include "callgraph/replay/loaded_process.h"

namespace ticktree::callgraph {

struct Gap {
  Nanoseconds begin_ns = 0;
  Nanoseconds end_ns = 0;
};

// In order, and cut to `profile`. Only if `has_damage` is every chunk read.
std::vector<Gap> find_gaps(const LoadedProcess& process, const ThreadInfo& thread,
                           const Profile& profile, bool has_damage);

}  // namespace ticktree::callgraph
