// Between the hot path and the protected one: all that can be done without a system call. That
// covers long gaps, the OS clock, pauses, and calls from code that is not recorded.
#pragma once

#include "runtime/thread.h"

namespace ticktree::runtime {

// For a call that is dropped: whether `top` is certainly still alive around it.
TICKTREE_ALWAYS_INLINE bool is_surely_beneath(const Thread& thread, const Frame& top,
                                              const Site& site, uintptr_t cfa) {
  return cfa >= thread.low && cfa < top.cfa + !(site.flags & kOpensFrame) && top.is_intact();
}

inline bool is_tallied(const Thread& thread, const Frame& top, const Site& site) {
  return (site.flags & kMuted) && !(top.ignores & kPlain) && !thread.is_paused;
}

// The arguments are those of Call, apart so that the hot path keeps them in registers.
void enter_generally(uintptr_t pc, uintptr_t sp, uintptr_t fp, uintptr_t key, uintptr_t function);
void leave_unmatched(uintptr_t pc, uintptr_t sp, uintptr_t fp, uintptr_t function, bool is_tail);

// Before `this_thread` is read, in a hook that may be the process's very first.
TICKTREE_ALWAYS_INLINE bool is_too_early() {
  return !arch::load(gate.started) && !os::has_thread_storage();
}

// Whether the thread may record without going protected first.
TICKTREE_ALWAYS_INLINE bool is_in_order(const Thread* thread) {
  return arch::load(gate.recording) && thread->block.payload && !arch::load(thread->stolen_at) &&
         (arch::load(process->paused) != 0) == thread->is_paused &&
         !(thread->cpu_watch.is_on && may_have_been_off_cpu(*thread));
}

// The same, after catching up with a context switch.
TICKTREE_ALWAYS_INLINE bool get_in_order(Thread* thread) {
  return is_in_order(thread) || (arch::load(gate.recording) && thread->cpu_watch.is_on &&
                                 try_record_off_cpu(*thread) && is_in_order(thread));
}

// Whether `top` is, as far as can be told without unwinding, the frame that a call is made under.
bool is_under(const Thread& thread, const Frame* top, const Site& site, const Call& call);

// Ready to commit, as words. `now` is raised if the clock seems to have gone back.
struct Event {
  Event(const Thread& thread, uint64_t now, uint32_t code, const uint64_t* fields = nullptr,
        size_t field_count = 0);

  uint64_t ticks;
  uint32_t size;
  format::Word words[format::kMaxEventWords + 4];
};

// Like `commit`, for any event. While paused, a frame is pushed or popped without one.
bool try_commit(Thread& thread, State state, const Event& event, int frames);

}  // namespace ticktree::runtime
