// What the whole process shares: whether it is recording, its clock and its counters.
#pragma once

#include "runtime/os/os.h"
#include "trace/format/chunk.h"
#include "trace/format/diagnostics.h"

namespace ticktree::runtime {

using format::Diagnostic;

// Zero before the first event, and again in a forked child. That keeps a child's hooks out of the
// parent's rings at no extra cost, and frees locks whose holders stayed behind.
struct alignas(arch::kPageBytes) Gate {
  uint32_t counter_hooks;  // The fast path may run: we record, and by the cycle counter.
  uint32_t recording;
  uint32_t started;
  // While the fast path may run in assembly too: os::restart_offset(). Otherwise 0.
  int32_t restart_offset;
  alignas(64) uint32_t protected_threads;  // See Presence.
  // In the order in which they may be taken.
  uint32_t attach_lock;
  uint32_t start_lock;
  uint32_t waking_lock;
  uint32_t greeting_lock;
  uint32_t calibration_lock;
  uint32_t threads_lock;
  uint32_t samplers_lock;
  uint32_t muting_lock;
  uint32_t sites_lock;
  uint32_t stacks_lock;
  uint32_t rules_lock;
  uint32_t journal_lock;
  uint32_t slowest_lock;
  uint32_t slots_lock;
  uint32_t file_lock;
};

extern TICKTREE_HIDDEN Gate gate;

// Opening it takes effect only with the cycle counter.
void open_fast_path();
void close_fast_path();

// While one of these lives, the recording does not stop. It has to be made before `is_dormant` is
// asked, and with signals blocked.
struct Presence {
  Presence() { arch::fetch_add(gate.protected_threads, 1); }
  Presence(const Presence&) = delete;
  Presence& operator=(const Presence&) = delete;
  ~Presence() { arch::fetch_add(gate.protected_threads, -1); }
};

// Silent hooks return at once, keep no shadow stack, and patch themselves away. A forked child
// inherits this, as it does the patches.
enum Silence : uint32_t {
  kNotSilent,
  kSilentPause,
  kStandby,  // No trace is open, until `ticktree attach`.
  kOff,      // No trace is open, for good.
};
extern TICKTREE_HIDDEN uint32_t silence;
TICKTREE_ALWAYS_INLINE bool is_dormant() { return arch::load(silence) >= kStandby; }

// How often a silence has ended. Each time, every shadow stack is out of date.
extern TICKTREE_HIDDEN uint32_t wakings;

// Lives in the trace file, or is `unmapped_header` where that cannot be mapped.
extern TICKTREE_HIDDEN format::ProcessHeader* process;
extern TICKTREE_HIDDEN format::ProcessHeader unmapped_header;

TICKTREE_ALWAYS_INLINE uint64_t read_clock() {
  return process->clock == format::Clock::kCounter ? arch::read_counter() : os::clock_ns();
}

format::ClockPair read_clock_pair();

// By the clock's rate since the process started. Protected.
uint64_t ticks_in(uint64_t nanoseconds);

inline void count(Diagnostic diagnostic, uint64_t amount = 1) {
  arch::fetch_add(process->counters[static_cast<size_t>(diagnostic)], amount);
}

// For what is either so or not.
inline void flag(Diagnostic diagnostic) {
  arch::store(process->counters[static_cast<size_t>(diagnostic)], 1);
}

// How the compiler calls us.
enum class HookShape {
  kArguments,  // __cyg_profile_func_*: ordinary calls that name the function.
  kBare,       // __fentry__ and its like: no arguments, and every register is live.
};

extern TICKTREE_HIDDEN bool is_exiting;  // The process has reached its destructors.

}  // namespace ticktree::runtime
