// Has the allocator calls of every module come to us, however that module looks its symbols up.
//
// A plugin that is opened with RTLD_DEEPBIND finds malloc and free in libc before it finds ours,
// and so does dlsym with libc's handle. Blocks that cross that border would be half seen.
#pragma once

namespace ticktree::heap {

// Changes libc's dynamic symbols for the malloc family to lead to ours. Where the system does not
// allow that, they stay as they are.
void redirect_libc_symbols();

}  // namespace ticktree::heap
