// Finds the function that a command names.
#pragma once

#include <string>
#include <vector>

#include "callgraph/model/profile.h"

namespace ticktree::callgraph {

// The functions and regions that a user means by `text`: what it matches as a pattern, or else as
// the end of a qualified name. A region's exact name means it alone. Throws, with suggestions, if
// there is none.
std::vector<FunctionId> find_functions(const Profile& profile, const std::string& text);

}  // namespace ticktree::callgraph
