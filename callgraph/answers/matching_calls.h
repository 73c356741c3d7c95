// The calls of any function whose own arguments, results and logged values meet some conditions.
#pragma once

#include <vector>

#include "callgraph/answers/call_filter.h"

namespace ticktree::callgraph {

// Shows the visitor those calls, and all within them. Returns what was found to be missing.
trace::Diagnostics replay_matching(Recording& recording, const Query& query,
                                   const std::vector<NamedCondition>& conditions,
                                   TimelineVisitor& visitor);

}  // namespace ticktree::callgraph
