// All the threads of the process, and the reuse of those that have ended.
#pragma once

#include "runtime/base/containers.h"
#include "runtime/stream/thread.h"

namespace ticktree::runtime {

constexpr size_t kProtectedStackBytes = 64U << 10;

extern TICKTREE_HIDDEN uint32_t adoptions;

// For an event that readers order against other threads' by its time. The processor may read the
// counter while it still waits for the memory in which another thread handed something over, and
// so stamp the effect before its cause. A lone thread is spared the wait.
TICKTREE_ALWAYS_INLINE void await_other_threads() {
  if (arch::load(adoptions) > 1) arch::await_loads();
}

// Gives the two stand-in threads their ring and stack. Before the gate opens.
void prepare_stand_ins();

// A Thread for the caller, or null. The memory below it is its protected stack. Protected.
Thread* adopt_thread();

// Offers the thread for reuse once it is really gone: its destructors may still make calls.
void retire_thread(Thread& thread);

// Cuts every thread off from the parent's file. Each opens a new stream at its next event.
void disown_threads();
// The same for a process's own file, whose threads are all still there.
void close_rings();

// Keeps hooks from dropping a call on the word of a shadow stack that a silence has outdated.
void distrust_frames();

Thread* first_thread();  // Follow `next`. The list only grows.

}  // namespace ticktree::runtime
