// The functions whose slowest call stands out from their usual one: a late frame, a slow request.
#pragma once

#include <vector>

#include "callgraph/model/profile.h"

namespace ticktree::callgraph {

// Most extra time first. A function that calls itself is left out, since its slowest call is just
// the outermost, and so is a call that lasts about as long as the run.
std::vector<FunctionId> find_outliers(const Profile& profile, std::size_t most);

// The functions that some call of their own lies within.
std::unordered_set<FunctionId> recursive_functions(const CallTree& tree);

}  // namespace ticktree::callgraph
