// The JSON report's fields about the heap as a whole.
#pragma once

#include <ostream>

#include "callgraph/model/heap_profile.h"

namespace ticktree::report {

// Each field comes after a comma.
void write_heap_fields(const callgraph::HeapProfile& heap, std::ostream& out);

}  // namespace ticktree::report
