// The forms of `ticktree diff`.
#pragma once

#include <ostream>

#include "callgraph/answers/comparison.h"
#include "report/text/view.h"

namespace ticktree::report {

void write_diff_text(const callgraph::Comparison& comparison, const ViewOptions& options,
                     std::ostream& out);
void write_diff_markdown(const callgraph::Comparison& comparison, const ViewOptions& options,
                         std::ostream& out);
void write_diff_json(const callgraph::Comparison& comparison, std::ostream& out);

}  // namespace ticktree::report
