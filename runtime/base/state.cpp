#include "runtime/base/state.h"

#include "runtime/base/settings.h"

namespace ticktree::runtime {

Gate gate;
uint32_t silence;
uint32_t wakings;
bool is_exiting;
format::ProcessHeader unmapped_header;
format::ProcessHeader* process = &unmapped_header;

void open_fast_path() {
  if (process->clock != format::Clock::kCounter) return;
  arch::store(gate.counter_hooks, 1);
  // Where functions are muted, most calls that reach a hook are not of the assembly's one case.
  arch::store(gate.restart_offset, settings.mutes ? 0 : os::restart_offset());
}

void close_fast_path() {
  arch::store(gate.counter_hooks, 0);
  arch::store(gate.restart_offset, 0);
}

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
