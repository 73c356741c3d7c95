// The columns that top, tree and callers share. Some appear only if the trace measured them.
#pragma once

#include <string>
#include <vector>

#include "callgraph/model/profile.h"
#include "report/style/table.h"

namespace ticktree::report {

// Titles for costs beyond time, each after `prefix`: "self " or none.
void add_cost_columns(const callgraph::Profile& profile, const std::string& prefix,
                      std::vector<Table::Column>& columns);
void add_cost_cells(const callgraph::Profile& profile, const callgraph::Costs& costs,
                    std::vector<std::string>& cells);

// With a ~ in front if more was subtracted than is left.
std::string corrected_time_text(const callgraph::Costs& costs);

// With a + after it if there were more.
std::string calls_text(const callgraph::Profile& profile, callgraph::FunctionId id,
                       std::uint64_t calls);

// "free memory = 700 (3 times: 700 to 1,000, mean 866.7)"
std::string note_text(const callgraph::Profile& profile, const callgraph::Note& note);

// What follows a function's name: whether it was muted, or is an inlined body.
std::string mark_of(const callgraph::Profile& profile, callgraph::FunctionId id);

}  // namespace ticktree::report
