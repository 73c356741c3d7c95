// Answers a query with profiles: sums each selected stream into a tree, and merges the trees.
#pragma once

#include <vector>

#include "callgraph/replay/recording.h"

namespace ticktree::callgraph {

// All the threads that the query selects, merged.
Profile build_profile(Recording& recording, const Query& query);

// One profile for each of them.
std::vector<Profile> build_thread_profiles(Recording& recording, const Query& query);

}  // namespace ticktree::callgraph
