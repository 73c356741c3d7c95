// What the table of modules tells the rest of the runtime, under the loader's lock. lifecycle/
// defines these.
#pragma once

#include "runtime/os/windows/image.h"

namespace ticktree::runtime::upcall {

// Once its imports are bound. `is_late` says that it came after the runtime had been attached.
void on_module_load(os::Image image, bool is_late);
// Only for a module that was passed to `depend_on`.
void on_module_unload(uintptr_t start, uintptr_t end);
// For any module: while it is still in the table, and once it is not.
void before_module_removal();
void before_module_unmap();

// Before and after the program suspends or terminates a thread. Anywhere.
void on_thread_stop(uint32_t id, bool is_under_way);

// The return address that `address` stands for, if it is one of the hooks' thunks. Anywhere.
uintptr_t undo_redirection(uintptr_t address);

}  // namespace ticktree::runtime::upcall
