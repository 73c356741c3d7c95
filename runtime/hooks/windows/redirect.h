// Exits for code that has /Gh but not /GH: its return address is swapped for a thunk's.
//
// Each call site has a thunk of its own, which calls the exit hook and jumps to the real address.
// No stack of saved addresses is kept, so longjmp and fibers have nothing to get out of step. A
// thunk's unwind data is a copy of its call site's, and passes exceptions to that site's handler,
// so unwinders take the thunk for the caller and go straight through.
#pragma once

#include "runtime/os/os.h"

namespace ticktree::os {

void prepare_redirection();  // While the DLL is being attached.
bool may_redirect();         // Not under a shadow stack, which would end the process.

// 0 if the caller has no unwind data, or there is no more room. Under the sites lock.
uintptr_t make_thunk(uintptr_t return_address);

// The address that a thunk stands for, given any address in it. Others are returned as they are.
// Anywhere.
uintptr_t undo_redirection(uintptr_t address);

}  // namespace ticktree::os
