// Formats that other tools read. docs/exports.md says how each maps onto the profile.
#pragma once

#include <ostream>

#include "callgraph/model/metrics.h"
#include "report/style/job.h"

namespace ticktree::report {

void write_json(const Job& job, std::ostream& out);
void write_csv(const Job& job, std::ostream& out);
void write_dot(const Job& job, std::ostream& out);
void write_svg(const Job& job, std::ostream& out);  // Throws if Graphviz is not installed.
void write_folded(const Job& job, std::ostream& out);
void write_callgrind(const Job& job, std::ostream& out);
void write_pprof(const Job& job, std::ostream& out);
void write_perfetto(const Job& job, std::ostream& out);  // Streams, in bounded memory.

}  // namespace ticktree::report
