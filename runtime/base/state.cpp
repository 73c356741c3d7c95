#include "runtime/base/state.h"

namespace ticktree::runtime {

Gate gate;
uint32_t silence;
uint32_t wakings;
bool is_exiting;
format::ProcessHeader unmapped_header;
format::ProcessHeader* process = &unmapped_header;

format::ClockPair read_clock_pair() {
  format::ClockPair best = {};
  if (process->clock == format::Clock::kOs) {
    best.ticks = best.nanoseconds = os::clock_ns();
    return best;
  }
  // The tighter of two brackets, in case the thread was interrupted in one.
  uint64_t narrowest = ~uint64_t{0};
  for (int attempt = 0; attempt < 2; ++attempt) {
    const uint64_t before = arch::read_counter();
    const uint64_t nanoseconds = os::clock_ns();
    const uint64_t width = arch::read_counter() - before;
    if (width < narrowest) best = {before + width / 2, nanoseconds};
    if (width < narrowest) narrowest = width;
  }
  return best;
}

uint64_t ticks_in(uint64_t nanoseconds) {
  constexpr uint64_t kScale = 1024;
  const format::ClockPair now = read_clock_pair();
  const uint64_t scaled_ns = (now.nanoseconds - process->started.nanoseconds) / kScale + 1;
  return nanoseconds / kScale * ((now.ticks - process->started.ticks) / scaled_ns);
}

}  // namespace ticktree::runtime
