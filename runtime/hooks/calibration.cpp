#include "runtime/hooks/calibration.h"

#include "runtime/base/containers.h"
#include "runtime/base/settings.h"
#include "runtime/sites/sites.h"
#include "runtime/stream/thread.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the compilers chose these names.
TICKTREE_EXPORT void __cyg_profile_func_enter(void*, void*);
TICKTREE_EXPORT void __cyg_profile_func_exit(void*, void*);
// NOLINTEND(bugprone-reserved-identifier)
extern "C" TICKTREE_HIDDEN void ticktree_bare_probe();

namespace ticktree::runtime {
namespace {

constexpr uint32_t kCalls = 128;
constexpr int kRounds = 12;

format::Ring* scratch_ring;
Site* probe_site;
HookShape calibrated_shape;
uint32_t rings_drained;
uint32_t quickest;
uint64_t samples;
uint64_t sums[3];

TICKTREE_NOINLINE void probe() {
  __cyg_profile_func_enter(reinterpret_cast<void*>(probe), TICKTREE_RETURN_ADDRESS());
  __cyg_profile_func_exit(reinterpret_cast<void*>(probe), TICKTREE_RETURN_ADDRESS());
}

#ifdef __aarch64__
constexpr auto bare_probe = probe;  // No compiler has bare hooks for it.
#else
constexpr auto bare_probe = ticktree_bare_probe;
#endif

TICKTREE_NOINLINE void plain_call() {}

TICKTREE_NOINLINE uint64_t time_calls(void (*function)()) {
  const uint64_t start = read_clock();
  for (uint32_t i = 0; i < kCalls; ++i) arch::opaque(function)();
  return read_clock() - start;
}

// The ticks between each entry and its exit, or 0 if the round did not go as planned.
uint64_t time_inside(const Thread& thread) {
  if (thread.load_state().index() != 2 * kCalls) return 0;
  const format::Word* words = thread.ring->words;
  uint64_t inside = 0;
  for (uint32_t i = 0; i < 2 * kCalls; i += 2)
    inside += (words[i + 1] - words[i]) & format::kTimeMask;
  return inside;
}

// A thread of make-believe, so that the real hooks can be run without being recorded.
class Bench {
 public:
  explicit Bench(HookShape shape) : function_(shape == HookShape::kBare ? bare_probe : probe) {
    frames_[0].key = frames_[0].cfa = reinterpret_cast<uintptr_t>(&frames_);
    frames_[0].function = ~uintptr_t{0};
    frames_[0].slot = &frames_[0].return_address;
    frames_[0].ignores = kMuted;
    frames_[2].key = kCeiling;
    thread_.ring = scratch_ring;
    thread_.segment.payload = scratch_ring;
    thread_.is_calibrating = true;
    scratch_ring->header.limit = kWholeRingLimit;
    this_thread = &thread_;
  }
  ~Bench() { this_thread = caller_; }

  // The quickest of so many rounds. Zeros if none went as planned.
  format::HookCost measure(int rounds) {
    uint64_t total = ~uint64_t{0};
    uint64_t plain = ~uint64_t{0};
    uint64_t inside = 0;
    for (int round = 0; round < rounds; ++round) {
      const uint64_t hooked = time_round();
      if (const uint64_t measured = time_inside(thread_); measured && hooked < total) {
        total = hooked;
        inside = measured;
      }
      if (const uint64_t ticks = time_calls(plain_call); ticks < plain) plain = ticks;
    }
    if (!inside || total < plain) return {};
    total -= plain;
    if (inside > total) inside = total;
    const uint64_t tallied = settings.mutes && probe_site ? time_tallies() : 0;
    return {per_call(inside), per_call(total - inside),
            per_call(tallied > plain ? tallied - plain : 0)};
  }

 private:
  static uint32_t per_call(uint64_t ticks) { return static_cast<uint32_t>(ticks * 256 / kCalls); }

  // Always from here, so that the probe is at one distance from the frame above.
  TICKTREE_NOINLINE uint64_t time_round() {
    arch::zero_bytes(scratch_ring->words, 8 * kCalls * sizeof(format::Word));
    thread_.state = State(frames_, 0, 0).bits;
    scratch_ring->header.start_ticks = thread_.last_ticks = read_clock();
    return time_calls(function_);
  }

  uint64_t time_tallies() {
    // The table may have been rebuilt since.
    Site* const site = find_site(probe_site->pc, probe_site->key, probe_site->function);
    if (!site) return 0;
    site->flags |= kMuted;
    time_round();
    const uint64_t ticks = time_round();
    site->flags &= ~kMuted;
    return ticks;
  }

  void (*function_)();
  Thread* caller_ = this_thread;
  Frame frames_[3] = {};
  Thread thread_ = {};
};

void add_sample(const format::HookCost& sample) {
  const uint32_t total = sample.inside + sample.outside;
  if (total && (!quickest || total < quickest)) quickest = total;
  // A busy neighbour on the core slows the program's hooks as it does these. An interrupt does not.
  if (!total || total > 3 * quickest) return;
  sums[0] += sample.inside;
  sums[1] += sample.outside;
  sums[2] += sample.tally < total ? sample.tally : total;
  ++samples;
  process->hook_cost = {static_cast<uint32_t>(sums[0] / samples),
                        static_cast<uint32_t>(sums[1] / samples),
                        static_cast<uint32_t>(sums[2] / samples)};
}

}  // namespace

void calibrate(HookShape shape) {
  const Lock lock(gate.calibration_lock);
  if (!scratch_ring)
    scratch_ring = static_cast<format::Ring*>(os::Memory::allocate(sizeof(format::Ring)));
  if (!scratch_ring) return;
  calibrated_shape = shape;
  if (!arch::load(gate.started)) probe_site = nullptr;
  sums[0] = sums[1] = sums[2] = samples = quickest = 0;
  add_sample(Bench(shape).measure(kRounds));
}

void refine_calibration() {
  constexpr uint32_t kRingsPerSample = 8;
  if (!scratch_ring || arch::fetch_add(rings_drained, 1) % kRingsPerSample ||
      arch::load(gate.calibration_lock))
    return;
  const Lock lock(gate.calibration_lock);
  add_sample(Bench(calibrated_shape).measure(2));
}

void learn_probe(Thread& thread, const Call& call) {
  Site& site = learn_probe_site(call, thread.overflow_site);
  if (call.key == kExitKey) return;
  site.flags &= ~kMuted;
  site.parent_distance = thread.top()->key - site.rule.cfa(call.at);
  if (&site != &thread.overflow_site) probe_site = &site;
}

}  // namespace ticktree::runtime
