// Adds what became of one process's blocks to a profile: to its `heap`, and to its tree's nodes.
#pragma once

#include "callgraph/loaded_process.h"
#include "callgraph/profile.h"

namespace ticktree::callgraph {

// Costs nothing for a process whose heap was not followed. Before the profile is derived.
void graft_heap(const LoadedProcess& process, Profile& profile);

}  // namespace ticktree::callgraph
