// The verdicts of `ticktree check`.
#pragma once

#include <ostream>
#include <span>

#include "callgraph/answers/budgets.h"
#include "report/style/table.h"

namespace ticktree::report {

// `outcomes` has one entry for each budget.
void write_budgets(std::span<const callgraph::Budget> budgets,
                   std::span<const callgraph::Outcome> outcomes, const Terminal& terminal,
                   std::ostream& out);

}  // namespace ticktree::report
