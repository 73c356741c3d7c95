// The scan at exit. Its roots are all private writable memory but what is known to be none: the
// allocator's, the dead parts of stacks, and our own. Whatever is not known counts as a root.
#pragma once

#include "runtime/arch/arch.h"

namespace ticktree::heap {

// `at` is in the function that called the exit handler. Records each lost block, and then that the
// scan is complete; or else the diagnostic that it was skipped.
void scan_for_leaks(const arch::Registers& at);

}  // namespace ticktree::heap
