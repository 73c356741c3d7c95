// Adds what became of one process's blocks to a profile: to its `heap`, and to its tree's nodes.
#pragma once

#include <span>

#include "callgraph/model/profile.h"
#include "callgraph/replay/loaded_process.h"

namespace ticktree::callgraph {

// Costs nothing for a process whose heap was not followed. Call it before `profile` is derived.
// `threads` are profiles of the process's single threads, if any are wanted: in those it only takes
// a pool's blocks off the block that holds them, so that no byte counts twice.
void attribute_heap(const LoadedProcess& process, Profile& profile, std::span<Profile> threads);

}  // namespace ticktree::callgraph
