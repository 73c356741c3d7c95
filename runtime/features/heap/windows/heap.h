// Follows the heap under TICKTREE_MEMORY, by replacing imports of HeapAlloc and its fellows in the
// C runtime's DLL, and in the program and each module that is linked with us, which may have a C
// runtime built in. So every allocating function of the C runtime is seen, and sizes include what
// it adds.
#pragma once

#include "runtime/os/windows/loader.h"

namespace ticktree::os {

// Under the loader's lock, once the module's imports are bound.
void follow_heap_of(Image image);

}  // namespace ticktree::os
