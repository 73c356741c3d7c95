// Events of any size, and committing one without going protected.
#pragma once

#include "runtime/base/upcalls.h"
#include "runtime/stream/thread.h"

namespace ticktree::runtime {

// Whether the thread may record without going protected first.
TICKTREE_ALWAYS_INLINE bool is_in_order(const Thread* thread) {
  return arch::load(gate.recording) && thread->segment.payload && !arch::load(thread->stolen_at) &&
         (arch::load(process->paused) != 0) == thread->is_paused &&
         !(thread->cpu_watch.is_on && upcall::may_have_been_off_cpu(*thread));
}

// The same, after catching up with a context switch.
TICKTREE_ALWAYS_INLINE bool get_in_order(Thread* thread) {
  return is_in_order(thread) || (arch::load(gate.recording) && thread->cpu_watch.is_on &&
                                 upcall::try_record_off_cpu(*thread) && is_in_order(thread));
}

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
