// Between the hot path and the protected one: all that can be done without a system call. That
// covers long gaps, the OS clock, pauses, and calls from code that is not recorded.
#pragma once

#include "runtime/stream/event.h"

namespace ticktree::runtime {

// For a call that is dropped: whether `top` is certainly still alive around it.
TICKTREE_ALWAYS_INLINE bool is_surely_beneath(const Thread& thread, const Frame& top,
                                              const Site& site, uintptr_t cfa) {
  return cfa >= thread.low && cfa < top.cfa + !(site.flags & kOpensFrame) && top.is_intact();
}

// The arguments are those of Call, apart so that the hot path keeps them in registers.
void enter_generally(uintptr_t pc, uintptr_t sp, uintptr_t fp, uintptr_t key, uintptr_t function);
void leave_unmatched(uintptr_t pc, uintptr_t sp, uintptr_t fp, uintptr_t function, bool is_tail);

// Before `this_thread` is read, in a hook that may be the process's very first.
TICKTREE_ALWAYS_INLINE bool is_too_early() {
  return !arch::load(gate.started) && !os::has_thread_storage();
}

// Whether `top` is, as far as can be told without unwinding, the frame that a call is made under.
bool is_under(const Thread& thread, const Frame* top, const Site& site, const Call& call);

}  // namespace ticktree::runtime
