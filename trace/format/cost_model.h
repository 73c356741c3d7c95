// What the profiler's own work adds to measured times, and whom it is charged to. Every time that
// has the hooks' cost taken out gets it from here: durations, self times, the timeline and lines.
//
//   caller   ...work | outside |                          | ...work
//   callee                     | inside | ...work         |
//                              ^ entry stamp   exit stamp ^
//
// Amounts are in fine ticks, which are 256ths of a tick.
#pragma once

#include "trace/format/chunk.h"
#include "trace/format/events.h"
#include "trace/format/inlining.h"

namespace ticktree::format {

constexpr unsigned kFineBits = 8;
constexpr uint32_t kFinePerTick = 1U << kFineBits;

class CostModel {
 public:
  // With `is_raw` everything costs nothing, so that times stay as they were measured.
  constexpr CostModel(HookCost cost, bool is_raw)
      : in_caller_(is_raw ? 0 : cost.outside),
        in_callee_(is_raw ? 0 : cost.inside),
        per_call_(in_caller_ + in_callee_),
        per_tally_(is_raw ? 0 : cost.tally),
        is_raw_(is_raw) {}

  // The part of one timed call's hooks that falls in its caller's time,
  constexpr uint32_t in_caller() const { return static_cast<uint32_t>(in_caller_); }
  // and the part that falls in its own.
  constexpr uint32_t in_callee() const { return static_cast<uint32_t>(in_callee_); }
  constexpr uint64_t per_call() const { return per_call_; }
  // A muted call's hooks. They fall in its caller's time, as the call itself does.
  constexpr uint32_t per_tally() const { return per_tally_; }
  // Whether the stretches in which the runtime did slow work, which it records, are taken out.
  constexpr bool removes_pauses() const { return !is_raw_; }

  // Takes newer figures, as calibration improves.
  constexpr void recalibrate(HookCost cost) { *this = {cost, is_raw_}; }

 private:
  friend struct CorrectedClock;

  // As wide as the clock, so that each is subtracted in one instruction.
  uint64_t in_caller_;
  uint64_t in_callee_;
  uint64_t per_call_;
  uint32_t per_tally_;
  bool is_raw_;
};

// A thread's time less the profiler's, in fine ticks. It wraps, and a hook that was cheaper than
// the model makes it step back, so read only differences, and read them as signed.
struct CorrectedClock {
  CostModel model;
  uint64_t now = 0;

  TICKTREE_HOT_INLINE void advance(uint64_t ticks) { now += ticks << kFineBits; }
  TICKTREE_HOT_INLINE void overhead(uint64_t ticks) { advance(model.removes_pauses() ? 0 : ticks); }
  // Before reading the time at which a call begins.
  TICKTREE_HOT_INLINE void enter() { now -= model.in_caller_; }
  // Before reading the time at which it ends. A frame that ends in any other way ran no hook.
  TICKTREE_HOT_INLINE void leave(Code how) { now -= how == kExit ? model.in_callee_ : 0; }
  TICKTREE_HOT_INLINE void tally() { now -= model.per_tally(); }
  // Both hooks of a call that makes none. Returns its corrected time, given its ticks.
  TICKTREE_HOT_INLINE uint64_t call(uint64_t ticks) {
    now -= model.per_call();
    return (ticks << kFineBits) - model.in_callee_;
  }
  // Many entries, exits and tallies at once.
  void skip(uint64_t entries, uint64_t exits, uint64_t tallies) {
    now -= entries * model.in_caller() + exits * model.in_callee() + tallies * model.per_tally();
  }
};

// The whole ticks in a difference of two corrected times; zero if it is negative.
constexpr uint64_t whole_ticks(uint64_t fine_ticks) {
  const int64_t ticks = static_cast<int64_t>(fine_ticks) >> kFineBits;
  return static_cast<uint64_t>(ticks < 0 ? 0 : ticks);
}

}  // namespace ticktree::format
