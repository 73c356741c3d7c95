// The code that timed calls are redirected to. A function has one stub, whichever module calls it,
// so that pointers to it still compare equal.
#pragma once

#include "runtime/os/os.h"

namespace ticktree::os {

// `home` is an address in the function's library. 0 if memory ran out. One thread at a time.
uintptr_t import_stub(const char* name, uintptr_t target, uintptr_t home);

}  // namespace ticktree::os
