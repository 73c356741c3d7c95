// Where the runtime's lasting mappings go.
#pragma once

#include "runtime/arch/compiler.h"

namespace ticktree::os {

enum class Neighbourhood { kPrivate, kTraceFile };

// An address for the next mapping of its kind, right above the last. The kernel then merges the
// two, so that thousands of threads and fibers do not use up the host's vm.max_map_count. Anywhere.
uintptr_t next_address(Neighbourhood neighbourhood, size_t size);

}  // namespace ticktree::os
