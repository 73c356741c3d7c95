#include "runtime/calibration.h"

#include "runtime/settings.h"
#include "runtime/thread.h"

extern "C" {
// NOLINTBEGIN(bugprone-reserved-identifier): the compilers chose these names.
__attribute__((visibility("default"))) void __cyg_profile_func_enter(void*, void*);
__attribute__((visibility("default"))) void __cyg_profile_func_exit(void*, void*);
// NOLINTEND(bugprone-reserved-identifier)
TICKTREE_HIDDEN void ticktree_bare_probe();
}

namespace ticktree::runtime {
namespace {

constexpr uint32_t kCalls = 128;
constexpr int kRounds = 12;

TICKTREE_NOINLINE void probe() {
  __cyg_profile_func_enter(reinterpret_cast<void*>(probe), __builtin_return_address(0));
  __cyg_profile_func_exit(reinterpret_cast<void*>(probe), __builtin_return_address(0));
}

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

}  // namespace

format::HookCost calibrate(HookShape shape) {
  auto* ring = static_cast<format::Ring*>(os::Memory::allocate(sizeof(format::Ring)));
  if (!ring) return {};
  Frame frames[3] = {};
  frames[0].key = frames[0].cfa = reinterpret_cast<uintptr_t>(&frames);
  frames[0].function = ~uintptr_t{0};
  frames[0].slot = &frames[0].return_address;
  frames[0].ignores = kMuted;
  frames[2].key = kCeiling;
  Thread thread = {};
  thread.ring = ring;
  thread.block.payload = ring;
  thread.is_calibrating = true;
  ring->header.limit = kRingLimit;
  Thread* const caller = this_thread;
  this_thread = &thread;

  const auto time_round = [&] {
    arch::zero_bytes(ring->words, 8 * kCalls * sizeof(format::Word));
    thread.state = State(frames, 0, 0).bits;
    ring->header.start_ticks = thread.last_ticks = read_clock();
    return time_calls(shape == HookShape::kBare ? ticktree_bare_probe : probe);
  };

  // The quickest round is the one that nothing disturbed.
  uint64_t total = ~uint64_t{0};
  uint64_t plain = ~uint64_t{0};
  uint64_t inside = 0;
  for (int round = 0; round < kRounds; ++round) {
    const uint64_t hooked = time_round();
    if (const uint64_t measured = time_inside(thread); measured && hooked < total) {
      total = hooked;
      inside = measured;
    }
    if (const uint64_t ticks = time_calls(plain_call); ticks < plain) plain = ticks;
  }
  uint64_t tallied = settings.mutes && thread.probe ? ~uint64_t{0} : 0;
  for (int round = 0; tallied && round < kRounds; ++round) {
    thread.probe->flags |= kMuted;
    if (const uint64_t ticks = time_round(); ticks < tallied) tallied = ticks;
  }
  this_thread = caller;
  os::Memory::release(ring, sizeof *ring);
  if (!inside || total < plain) return {};
  total -= plain;
  if (inside > total) inside = total;
  return {static_cast<uint32_t>(inside * 256 / kCalls),
          static_cast<uint32_t>((total - inside) * 256 / kCalls),
          static_cast<uint32_t>((tallied > plain ? tallied - plain : 0) * 256 / kCalls)};
}

}  // namespace ticktree::runtime
