#include "runtime/features/adaptive/muting.h"

#include "runtime/base/containers.h"
#include "runtime/sites/sites.h"
#include "runtime/stack/stacks.h"
#include "trace/format/decoder.h"

namespace ticktree::runtime {
namespace {

// Limits on time are in units of one call's hooks, some 30 ns.
constexpr uint64_t kTiny = 48;           // On average. Timing a longer one costs it under 2%.
constexpr uint64_t kOpenTooLong = 1000;  // It may yet turn out long.
constexpr uint64_t kLong = 16000;        // Once is enough, for good.
constexpr uint64_t kNoticeable = 100;  // Hooks that take less than one part in this are left alone.
constexpr uint64_t kEnoughCalls = 500;

// Averages alone would mute a main loop: its long calls have not ended yet.
struct History {
  uint64_t calls;
  uint64_t ticks;
  bool has_run_long;
  bool is_listed;
};

struct OpenCall {
  uint32_t key;
  uint64_t entered;
};

Array<History> histories;  // By a function's first site.
Array<OpenCall> open_calls;
Array<uint32_t> candidates;

// On a busy machine every hot function is soon caught by a preemption, which is not running long.
// If the thread also blocked during this ring, the two cannot be told apart.
uint64_t preempted_ticks(const Thread& thread) {
  const os::ThreadUse use = os::thread_use();
  const uint64_t passed = os::clock_ns() - thread.ns_before_ring;
  const uint64_t ran = use.cpu_ns - thread.use_before_ring.cpu_ns;
  if (!use.cpu_ns || use.yields != thread.use_before_ring.yields || ran >= passed) return 0;
  return (thread.now - thread.ring->header.start_ticks) * (1024 * (passed - ran) / passed) / 1024;
}

// A visitor of the decoder. Its clock leaves out the hooks.
class Weigher {
 public:
  Weigher(uint64_t call_cost, uint64_t preempted) : call_cost_(call_cost), preempted_(preempted) {}

  void advance(uint64_t ticks) { now_ += ticks; }
  void overhead(uint64_t /*ticks*/) {}

  void enter(uint32_t site) {
    ++calls;
    resume(site, 1);
  }
  void resume(uint32_t site, uint64_t age) {
    // A frame that has come through a fork or a pause has been open for long.
    open_calls[depth_++] = {first_site_of(site), now_ - (age ? age - 1 : kLong * call_cost_)};
  }
  TICKTREE_ALWAYS_INLINE void leave(format::Code how) {
    const OpenCall& call = open_calls[--depth_];
    now_ -= how == format::kExit ? call_cost_ : 0;
    const uint64_t ticks = static_cast<int64_t>(now_ - call.entered) > 0 ? now_ - call.entered : 0;
    History& history = histories[call.key];
    if (ticks >= kLong * call_cost_) [[unlikely]] {
      // In doubt, the function starts again.
      history.has_run_long |= ticks >= kLong * call_cost_ + preempted_;
      history.calls = history.ticks = 0;
      return;
    }
    if (how == format::kSuspend) return;
    history.ticks += ticks;
    if (++history.calls >= kEnoughCalls && !history.is_listed)
      history.is_listed = candidates.push(call.key);
  }

  uint64_t calls = 0;

 private:
  uint64_t call_cost_;
  uint64_t preempted_;
  uint64_t now_ = 0;
  size_t depth_ = 0;
};

}  // namespace

void begin_weighing(Thread& thread) {
  thread.use_before_ring = os::thread_use();
  thread.ns_before_ring = os::clock_ns();
}

void adapt(const Thread& thread, uint32_t size) {
  const uint64_t preempted = preempted_ticks(thread);
  const uint64_t call_cost =
      (uint64_t{process->hook_cost.inside} + process->hook_cost.outside) / 256 + 1;
  const format::Ring& ring = *thread.ring;
  const uint32_t sites = site_count();
  const Lock lock(gate.muting_lock);
  if (!histories.grow_to(sites) || !open_calls.grow_to(format::kRingWords)) return;
  Weigher weigher(call_cost, preempted);
  format::Decoder decoder;
  decoder.decode(ring.words, ring.words + size, ring.header.start_ticks, false, sites, weigher);
  decoder.unwind(format::kSuspend, weigher);

  const bool hooks_matter =
      weigher.calls * call_cost * kNoticeable >= thread.now - ring.header.start_ticks;
  uint32_t* chosen = candidates.begin();
  for (const uint32_t key : candidates) {
    History& history = histories[key];
    history.is_listed = false;
    if (hooks_matter && !history.has_run_long && history.calls >= kEnoughCalls &&
        history.ticks < history.calls * kTiny * call_cost &&
        !is_open_anywhere(key, thread.now - kOpenTooLong * call_cost))
      *chosen++ = key;
  }
  mute_functions(candidates.begin(), chosen);
  candidates.shrink_to(0);
}

}  // namespace ticktree::runtime
