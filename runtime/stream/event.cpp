#include "runtime/stream/event.h"

namespace ticktree::runtime {

Event::Event(const Thread& thread, uint64_t now, uint32_t code)
    : ticks(now > thread.last_ticks ? now : thread.last_ticks), size(0) {
  if (code != format::kClock && ticks - thread.last_ticks > format::kTimeMask) {
    words[size++] = format::event_word(format::kClock, ticks);
    add(format::event::Clock{format::clock_field(ticks, thread.ring->header.start_ticks), 0}
            .encode());
  }
  words[size++] = format::event_word(code, ticks);
}

bool try_commit(Thread& thread, State state, const Event& event, int frames) {
  if (thread.is_paused && frames)
    return arch::swap_if(thread.state, state.bits,
                         state.renewed(state.top() + frames, state.index()).bits);
  format::Ring& ring = *thread.ring;
  if (state.index() >= (thread.is_paused ? ring_limit : arch::load(ring.header.limit)))
    return false;
  // The first word goes in last: a reader of a killed process stops at the first zero.
  for (uint32_t i = event.size; i--;) {
    if (!arch::swap_if(ring.words[state.index() + i], 0U, event.words[i])) return false;
  }
  if (!arch::swap_if(thread.state, state.bits, state.after(event.size, frames).bits)) return false;
  thread.last_ticks = event.ticks;
  return true;
}

}  // namespace ticktree::runtime
