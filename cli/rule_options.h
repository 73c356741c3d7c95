// The options for collector rules, which are the same while recording and while reading.
#pragma once

#include "callgraph/rules/rules.h"
#include "cli/command.h"

namespace ticktree::cli {

void declare_rules(Options& options, callgraph::Rules& rules);

}  // namespace ticktree::cli
