// The loaded modules, from a table of our own. Asking the loader could wait for its lock, which a
// thread in an instrumented DllMain holds while it waits for ours.
#pragma once

#include "runtime/os/windows/image.h"

namespace ticktree::os {

// While the DLL is being attached, under the loader's lock.
void watch_modules(bool is_process_start);

uintptr_t program_base();
bool is_beneath_us(Image image);    // The runtime itself calls through it.
Image image_at(uintptr_t address);  // Its base is 0 if there is none. Anywhere.

// Changes whenever a module that was passed to `depend_on` is unloaded.
extern uint64_t code_epoch;
void depend_on(uintptr_t address);

// A key for what has been learned about the code at an address.
TICKTREE_ALWAYS_INLINE uint64_t key_of(uintptr_t address) {
  return address + (arch::load(code_epoch) << 47);
}

}  // namespace ticktree::os
