#include "runtime/stream/event.h"

namespace ticktree::runtime {

Event::Event(const Thread& thread, uint64_t now, uint32_t code, const uint64_t* fields,
             size_t field_count)
    : ticks(now > thread.last_ticks ? now : thread.last_ticks) {
  format::Word* out = words;
  if (code == format::kClock || ticks - thread.last_ticks > format::kTimeMask) {
    *out++ = format::event_word(format::kClock, ticks);
    out = format::encode_field(out, format::clock_field(ticks, thread.ring->header.start_ticks));
  }
  if (code != format::kClock) *out++ = format::event_word(code, ticks);
  for (size_t i = 0; i < field_count; ++i) out = format::encode_field(out, fields[i]);
  size = static_cast<uint32_t>(out - words);
}

bool try_commit(Thread& thread, State state, const Event& event, int frames) {
  if (thread.is_paused && frames)
    return arch::swap_if(thread.state, state.bits,
                         state.renewed(state.top() + frames, state.index()).bits);
  format::Ring& ring = *thread.ring;
  if (state.index() >= (thread.is_paused ? kRingLimit : arch::load(ring.header.limit)))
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
