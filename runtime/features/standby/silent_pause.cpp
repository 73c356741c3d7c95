#include "runtime/features/standby/silent_pause.h"

#include "runtime/base/containers.h"
#include "runtime/base/debug_log.h"
#include "runtime/base/settings.h"
#include "runtime/features/sampling/linux/sampler.h"
#include "runtime/features/standby/greeting.h"
#include "runtime/hooks/silence.h"
#include "runtime/sites/foreign.h"
#include "runtime/stack/pause.h"
#include "runtime/stack/stacks.h"
#include "runtime/stream/threads.h"

namespace ticktree::runtime {
namespace {

// Patching and putting back take milliseconds. After a silence too short to repay that, the next
// takes four times as many hooks.
constexpr uint64_t kWorthwhileSilenceNs = 1'000'000'000;
constexpr unsigned kMostDoublings = 30;

bool is_ruled_out;
unsigned doublings;
uint64_t silent_since_ns;

// Unwinding finds the frames of real, instrumented functions, and no others.
bool needs_shadow_stack(const Site& site) {
  constexpr uintptr_t kLowestAddress = 4096;
  const bool is_of_heap_or_region = site.key > kExitKey && site.key < kLowestAddress;
  return site.id != format::kUnknownSite &&
         ((site.flags & (kRegion | kGuessed)) || (site.flags & (kEntry | kOpensFrame)) == kEntry ||
          foreign_of(site.function) || is_of_heap_or_region);
}

bool may_fall_silent() {
  if (settings.is_attached || settings.follows_waits || os::has_heap_library()) return false;
  {
    const Lock lock(gate.sites_lock);
    for (const Site& site : site_entries()) {
      if (site.pc && needs_shadow_stack(site)) return false;
    }
  }
  return listen_for_requests();
}

}  // namespace

void consider_silence(const Thread& thread) {
  if (thread.paused_hooks < kPausedHooksPerLook << doublings || is_ruled_out || arch::load(silence))
    return;
  const Lock lock(gate.waking_lock);
  if (silence || (is_ruled_out = !may_fall_silent())) return;
  // Whoever resumes writes `paused` and then reads `is_silent`, so one of us sees the other.
  arch::exchange(process->is_silent, 1U);
  if (!arch::load(process->paused)) return arch::store(process->is_silent, 0);
  const uint64_t switched = arch::load(process->switched_ticks);
  arch::store(silent_pause_ticks, switched ? switched : thread.now);
  silent_since_ns = os::clock_ns();
  close_fast_path();
  arch::store(silence, kSilentPause);
  end_greetings();
  begin_skipping();
  DebugLog() << "the pause has fallen silent";
}

void end_silent_pause() {
  if (!arch::load(process->is_silent)) return;
  const Lock lock(gate.waking_lock);
  if (silence != kSilentPause) return;
  if (os::clock_ns() - silent_since_ns < kWorthwhileSilenceNs && doublings < kMostDoublings)
    doublings += 2;
  count(Diagnostic::kHooksNotRestored, end_skipping());
  forget_parked_stacks();
  distrust_frames();
  const uint64_t now = read_clock();
  if (!arch::load(process->paused)) arch::store(process->switched_ticks, now);
  // The timers come last: one that fired during the silence would be lost.
  list_threads(now);
  arch::fetch_add(wakings, 1);
  arch::store(silence, kNotSilent);
  greet_threads();
  open_fast_path();
  arch::store(process->is_silent, 0);
}

}  // namespace ticktree::runtime
