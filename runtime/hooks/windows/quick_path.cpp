#include "runtime/hooks/windows/quick_path.h"

#include <windows.h>

#include "runtime/stream/thread.h"

namespace ticktree::runtime {
namespace {

constexpr size_t kFrames = 1U << 16;
constexpr size_t kThreadBlocks = 0x58;  // In the TEB.

size_t index_of(uintptr_t pc) { return pc / 8 % kFrames; }

}  // namespace

struct QuickPath {
  const uintptr_t* site_table;  // Null until the rest is set, and for ever on the OS clock.
  uintptr_t block_offset;       // These two lead to `this_thread`.
  uintptr_t variable_offset;
  uint64_t multiplier;
  // A pc, then 16 bits of distance to the CFA, which is odd if it is from rbp. The first to come
  // keeps its place.
  uint64_t frames[kFrames];
};

extern "C" {
QuickPath ticktree_quick;
extern unsigned long _tls_index;
}

// The numbers in arch/x86_64_windows.S.
static_assert(offsetof(Thread, state) == 0 && offsetof(Thread, last_ticks) == 8 &&
              offsetof(Thread, ring) == 16);
static_assert(offsetof(format::Ring, header.limit) == 16 && offsetof(format::Ring, words) == 192);
static_assert(offsetof(Frame, key) == 0 && offsetof(Frame, cfa) == 8 && offsetof(Frame, sp) == 16 &&
              offsetof(Frame, function) == 24 && offsetof(Frame, slot) == 32 &&
              offsetof(Frame, return_address) == 40 && offsetof(Frame, entered) == 48 &&
              offsetof(Frame, id) == 56 && offsetof(Frame, flags) == 60 &&
              offsetof(Frame, ignores) == 62 && sizeof(Frame) == 64);
static_assert(offsetof(Site, pc) == 0 && offsetof(Site, key) == 8 &&
              offsetof(Site, parent_distance) == 24 && offsetof(Site, id) == 56 &&
              offsetof(Site, flags) == 60 && offsetof(Site, ignores) == 62 && sizeof(Site) == 64);
static_assert(State::kIndexBits == 15 && State::kPositionBits == 22 && kCeiling == 1 &&
              format::kTimeBits == 12 && format::kExit == 1);

void open_quick_path(uintptr_t pc, const FrameRule& rule) {
  if (!arch::load(gate.counter_hooks)) return;
  Thread*& variable = this_thread;
  const auto* const blocks = reinterpret_cast<const uintptr_t*>(__readgsqword(kThreadBlocks));
  ticktree_quick.block_offset = _tls_index * sizeof *blocks;
  ticktree_quick.variable_offset = reinterpret_cast<uintptr_t>(&variable) - blocks[_tls_index];
  ticktree_quick.multiplier = kSiteMultiplier;
  arch::store(ticktree_quick.site_table, &site_table);
  if (rule.kind != FrameRule::kExact || rule.cfa_offset < 0 || rule.cfa_offset > 0xFFFF) return;
  arch::compare_exchange(
      ticktree_quick.frames[index_of(pc)], uint64_t{0},
      uint64_t{pc} << 16 | static_cast<uint32_t>(rule.cfa_offset) | rule.from_fp);
}

void close_quick_path(uintptr_t start, uintptr_t end) {
  for (uint64_t& frame : ticktree_quick.frames) {
    if ((arch::load(frame) >> 16) - start < end - start) arch::store(frame, 0);
  }
}

}  // namespace ticktree::runtime
