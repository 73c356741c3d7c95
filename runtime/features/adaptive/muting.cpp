#include "runtime/features/adaptive/muting.h"

#include "runtime/base/containers.h"
#include "runtime/base/debug_log.h"
#include "runtime/base/settings.h"
#include "runtime/hooks/patching.h"
#include "runtime/sites/facts.h"
#include "runtime/stream/slowest.h"
#include "runtime/stream/stream.h"
#include "trace/format/decoder.h"

namespace ticktree::runtime {
namespace {

// A call is short below one of these, in units of one call's hooks (some 30 ns). Each limit is used
// only if muting the functions below the ones before it leaves the hooks too costly.
constexpr uint64_t kShortLimits[] = {48, 192, 768};
constexpr size_t kLimits = sizeof kShortLimits / sizeof *kShortLimits;
// Hooks may take one part in this of a thread's processor time.
constexpr uint64_t kHookBudget = 50;
// A ring is weighed before it is full if hooks took one part in kBurstShare of the time in which
// this many words were written. Otherwise each phase of a program would be timed for whole rings.
constexpr uint32_t kBurstWords = 4096;
constexpr uint64_t kBurstShare = 8;
// Calls that have to be seen before a function is muted. It is four times as many after each time
// that it was timed again, so that one near the limit settles.
constexpr uint64_t kEnoughCalls = 500;
// A muted function is timed again when its mean is this many times the limit that it was below.
constexpr uint64_t kSlowFactor = 4;
// What a timed call costs when it has to be unwound to the frame above it, against one that has
// not.
constexpr uint32_t kIndirectCost = 2;

// It goes by how many calls are short, and not by their mean. That sees through a stall, and
// through the few calls of an interpreter's loop that last as long as the script.
struct History {
  uint64_t calls;
  uint64_t short_calls[kLimits];
  uint32_t cost_in_ring;  // In units of one call's hooks.
  uint8_t unmutings;
  uint8_t limit;  // The index of the one that it was last muted by.
  bool was_ever_muted;
};

struct OpenCall {
  uint32_t site;
  uint64_t entered;
};

Array<History> histories;  // By a function's first site.
Array<OpenCall> open_calls;
Array<uint32_t> in_ring;

uint64_t ticks_per_call() {
  return (uint64_t{process->hook_cost.inside} + process->hook_cost.outside) / 256 + 1;
}

// A visitor of the decoder, which adds a ring's calls to the histories. Its clock leaves out the
// hooks.
class CallMeter : public format::NullVisitor {
 public:
  void advance(uint64_t ticks) { now_ += ticks; }
  void enter(uint32_t site) { resume(site, 1); }
  void resume(uint32_t site, uint64_t age) {
    open_calls[depth_++] = {site, age ? now_ - (age - 1) : 0};
  }
  TICKTREE_ALWAYS_INLINE void leave(format::Code how) {
    const OpenCall& call = open_calls[--depth_];
    if (how == format::kSuspend) return;
    now_ -= hooks_;
    const uint64_t ticks = static_cast<int64_t>(now_ - call.entered) > 0 ? now_ - call.entered : 0;
    const uint32_t first = first_site_of(call.site);
    History& history = histories[first];
    if (!history.cost_in_ring && !in_ring.push(first)) return;
    const uint32_t call_cost =
        site_facts[call.site].marks & SiteFacts::kIsIndirect ? kIndirectCost : 1;
    history.cost_in_ring += call_cost;
    cost += call_cost;
    ++history.calls;
    for (size_t i = 0; i < kLimits; ++i) history.short_calls[i] += ticks < kShortLimits[i] * hooks_;
  }

  uint64_t cost = 0;

 private:
  uint64_t hooks_ = ticks_per_call();
  uint64_t now_ = uint64_t{1} << 62;  // Far from 0, which stands for an entry of unknown age.
  size_t depth_ = 0;
};

// The ring's time less that in which the thread did not run, where the system can tell.
uint64_t running_ticks(const Thread& thread) {
  const uint64_t passed = thread.now - thread.ring->header.start_ticks;
  const uint64_t cpu_ns = os::thread_use().cpu_ns;
  const uint64_t ran = cpu_ns > thread.weighing.cpu_ns_before_ring
                           ? ticks_in(cpu_ns - thread.weighing.cpu_ns_before_ring)
                           : passed;
  return ran < passed ? ran : passed;
}

// Where chunks fill slots of one size, short ones would push history out.
bool looks_for_bursts(const Thread& thread) {
  return !thread.weighing.is_costly_for_good && settings.mode != format::Mode::kFlight &&
         !keeps_any_slowest();
}

void plan_next_look(Thread& thread) {
  thread.weighing.looked_at = thread.now;
  thread.weighing.looked_words = thread.load_state().index();
  const uint32_t stop = thread.weighing.looked_words + kBurstWords;
  thread.next_stop = looks_for_bursts(thread) && stop < ring_limit ? stop : ring_limit;
}

// Mutes the ring's functions that are short by this limit. Returns what they cost in it.
uint64_t mute_below(uint8_t limit, bool& has_muted) {
  uint64_t saved = 0;
  for (const uint32_t first : in_ring) {
    History& history = histories[first];
    if (4 * history.short_calls[limit] < 3 * history.calls ||
        function_has(first, SiteFacts::kExempt))
      continue;
    // One that is short but has not been seen enough will go in a later ring, and needs no higher
    // limit.
    saved += history.cost_in_ring;
    history.cost_in_ring = 0;
    if (history.calls < kEnoughCalls << 2 * history.unmutings || !mute_function(first)) continue;
    has_muted = true;
    history.limit = limit;
    if (!history.was_ever_muted) count(Diagnostic::kMutedFunctions);
    history.was_ever_muted = true;
    DebugLog() << "muted function " << first << " after " << history.calls << " calls";
  }
  return saved;
}

}  // namespace

void forget_histories() { histories.release(); }

void begin_weighing(Thread& thread) {
  thread.weighing.cpu_ns_before_ring = os::thread_use().cpu_ns;
  plan_next_look(thread);
}

void end_ring_after_burst(Thread& thread) {
  const Weighing& weighing = thread.weighing;
  const uint32_t words = thread.load_state().index() - weighing.looked_words;
  if (words < kBurstWords || !looks_for_bursts(thread)) return;
  if (words / 2 * ticks_per_call() * kBurstShare > thread.now - weighing.looked_at)
    return turn_ring(thread);
  plan_next_look(thread);
}

void weigh_ring(Thread& thread, uint32_t size) {
  if (size < kBurstWords) return;
  const uint64_t affordable = running_ticks(thread) / kHookBudget / ticks_per_call();
  const format::Ring& ring = *thread.ring;
  const uint32_t sites = site_count();
  const Lock lock(gate.muting_lock);
  if (!histories.grow_to(sites) || !open_calls.grow_to(format::kRingWords)) return;
  CallMeter meter;
  format::Decoder().decode(ring.words, ring.words + size, ring.header.start_ticks, false, sites,
                           meter);
  if (meter.cost > affordable) {
    const Lock sites_lock(gate.sites_lock);
    bool has_muted = false;
    for (uint8_t limit = 0; limit < kLimits && meter.cost > affordable; ++limit)
      meter.cost -= mute_below(limit, has_muted);
    if (has_muted) refresh_sites();
  }
  thread.weighing.is_costly_for_good = meter.cost > affordable;
  for (const uint32_t first : in_ring) histories[first].cost_in_ring = 0;
  in_ring.shrink_to(0);
}

void unmute_if_slow(uint32_t first, uint64_t ticks, uintptr_t running) {
  constexpr uint8_t kMostUnmutings = 12;
  const Lock lock(gate.muting_lock);
  if (!is_muted(first) || first >= histories.size()) return;
  History& history = histories[first];
  if (ticks < kSlowFactor * kShortLimits[history.limit] * ticks_per_call()) return;
  DebugLog() << "function " << first << " now takes " << ticks
             << " ticks a call, and is timed again";
  history = {
      .unmutings = static_cast<uint8_t>(history.unmutings + (history.unmutings < kMostUnmutings)),
      .was_ever_muted = true};
  const Lock sites_lock(gate.sites_lock);
  restore_function(first, running);
}

}  // namespace ticktree::runtime
