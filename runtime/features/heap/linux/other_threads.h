// Holds the process's other threads still for the leak scan, with their registers on their stacks.
#pragma once

#include "runtime/arch/arch.h"

namespace ticktree::heap {

struct HeldThreads {
  const uintptr_t* stack_pointers;  // Some may be 0.
  size_t count;
  bool are_all_still;  // A thread that blocks the signal runs on, and may not show its stack.
};

HeldThreads hold_other_threads();  // Once.
void release_other_threads();

}  // namespace ticktree::heap
