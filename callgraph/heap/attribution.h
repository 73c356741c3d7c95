// Adds what became of one process's blocks to a profile: to its `heap`, and to its tree's nodes.
#pragma once

#include <span>

#include "callgraph/model/profile.h"
#include "callgraph/replay/loaded_process.h"

namespace ticktree::callgraph {

// Costs nothing for a process whose heap was not followed. Before the profile is derived.
void attribute_heap(const LoadedProcess& process, Profile& profile);

// For profiles of single threads of the process: takes a pool's blocks off the block that holds
// them.
void count_pools_once(const LoadedProcess& process, std::span<Profile> threads);

}  // namespace ticktree::callgraph
