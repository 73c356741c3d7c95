// The stacks that glibc has made for the program's threads. What lies beneath a thread's stack
// pointer is no root, and nor is the stack of an ended thread, which glibc keeps for reuse.
//
// pthread_create is interposed to learn of each thread's descriptor, which says where its stack is.
// A stack that is not known this way is a root as a whole: that can hide a leak, but not invent
// one.
#pragma once

#include "runtime/features/heap/linux/safe_memory.h"

namespace ticktree::heap {

struct ThreadStack : Range {  // Up to its descriptor, which stays a root.
  bool has_ended;
};

size_t thread_stack_limit();
// Returns how many it wrote.
size_t find_thread_stacks(ThreadStack* stacks, size_t capacity, SafeMemory& memory);

}  // namespace ticktree::heap
