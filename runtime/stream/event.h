// Events of any size, and committing one without going protected.
#pragma once

#include "runtime/base/upcalls.h"
#include "runtime/stream/thread.h"
#include "trace/format/event_types.h"
#include "trace/format/payload.h"

namespace ticktree::runtime {

// Whether the thread may record without going protected first.
TICKTREE_ALWAYS_INLINE bool is_in_order(const Thread* thread) {
  return arch::load(gate.recording) && thread->segment.payload && !arch::load(thread->stolen_at) &&
         thread->wakings == arch::load(wakings) &&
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
  // An entry, whose code is its site, or one of the three ends of a frame.
  Event(const Thread& thread, uint64_t now, uint32_t code);

  // One of the structs of trace/format/event_types.h.
  template <typename Typed>
  requires requires { Typed::kCode; }
  TICKTREE_ALWAYS_INLINE Event(const Thread& thread, uint64_t now, const Typed& event)
      : Event(thread, now, Typed::kCode) {
    add(event.encode());
  }

  TICKTREE_ALWAYS_INLINE void add(const format::Fields& fields) {
    size_t count = fields.size;
    while (count > 1 && !fields.values[count - 1]) --count;
    for (size_t i = 0; i < count; ++i)
      size = static_cast<uint32_t>(format::encode_field(words + size, fields.values[i]) - words);
  }

  uint64_t ticks;
  uint32_t size;
  format::Word words[format::kMaxEventWords + 4];
};

// Like `commit`, for any event. While paused, a frame is pushed or popped without one.
bool try_commit(Thread& thread, State state, const Event& event, int frames);

// The same, for an event that a payload follows. Never while paused.
TICKTREE_ALWAYS_INLINE bool try_commit_payload(Thread& thread, State state, format::Word first,
                                               const format::PayloadWriter& payload) {
  format::Ring& ring = *thread.ring;
  const uint32_t size = payload.words();
  if (state.index() + size >= arch::load(ring.header.limit)) return false;
  format::Word* const words = ring.words + state.index();
  for (uint32_t i = 0; i < size; i += 2) {
    const uint64_t pair = payload.pair(i / 2);
    if (!arch::fill_pair(words + 1 + i, static_cast<format::Word>(pair),
                         static_cast<format::Word>(pair >> 32)))
      return false;
  }
  return arch::swap_if(words[0], 0U, first) &&
         arch::swap_if(thread.state, state.bits, state.after(1 + size, 0).bits);
}

}  // namespace ticktree::runtime
