// The scan at exit. Its roots are all of the process's private, writable memory, less the
// allocator's, the runtime's, and the parts of stacks that are no longer in use.
#pragma once

#include "runtime/arch/arch.h"

namespace ticktree::heap {

// Records each lost block, and then that the scan is whole. `at` is in the function that runs the
// exit handlers, and `allocator` an address in the code of malloc.
void scan_for_leaks(const arch::Registers& at, uintptr_t allocator, bool is_glibc);

}  // namespace ticktree::heap
