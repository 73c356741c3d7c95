// The page's tables of contended mutexes and of files.
#pragma once

#include <nlohmann/json.hpp>
#include <set>

#include "callgraph/model/profile.h"

namespace ticktree::report {

// The profile must have `waits`. Adds the functions that it names to `used`.
nlohmann::json waits_json(const callgraph::Profile& profile, std::set<callgraph::FunctionId>& used);

}  // namespace ticktree::report
