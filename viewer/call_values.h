// Reads one call's arguments, logged texts and results, which outlines and so pictures lack.
#pragma once

#include <string>

#include "viewer/open_trace.h"

namespace ticktree::viewer {

// Of the call at this depth that ends at `end_ns`; see report/html/span_values.h. Empty if it has
// none.
std::string values_of_call(const OpenTrace& trace, const OutlinedThread& thread,
                           std::uint32_t depth, callgraph::Nanoseconds begin_ns,
                           callgraph::Nanoseconds end_ns);

}  // namespace ticktree::viewer
