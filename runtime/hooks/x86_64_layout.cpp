#include "runtime/hooks/x86_64_layout.h"

#include "runtime/stream/thread.h"

namespace ticktree::runtime {

static_assert(offsetof(Gate, restart_offset) == GATE_RESTART_OFFSET);

static_assert(kSiteMultiplier == SITE_MULTIPLIER && sizeof(Site) == SITE_BYTES &&
              offsetof(Site, pc) == SITE_PC && offsetof(Site, key) == SITE_KEY &&
              offsetof(Site, function) == SITE_FUNCTION &&
              offsetof(Site, parent_distance) == SITE_PARENT_DISTANCE &&
              offsetof(Site, rule.cfa_offset) == SITE_CFA_OFFSET &&
              offsetof(Site, rule.return_offset) == SITE_RETURN_OFFSET &&
              offsetof(Site, rule.from_fp) == SITE_FROM_FP && offsetof(Site, id) == SITE_ID &&
              offsetof(Site, flags) == SITE_FLAGS);

static_assert(sizeof(Frame) == FRAME_BYTES && offsetof(Frame, key) == FRAME_KEY &&
              offsetof(Frame, cfa) == FRAME_CFA && offsetof(Frame, sp) == FRAME_SP &&
              offsetof(Frame, function) == FRAME_FUNCTION && offsetof(Frame, slot) == FRAME_SLOT &&
              offsetof(Frame, return_address) == FRAME_RETURN_ADDRESS &&
              offsetof(Frame, entered) == FRAME_ENTERED && offsetof(Frame, id) == FRAME_ID &&
              offsetof(Frame, flags) == FRAME_FLAGS && offsetof(Frame, ignores) == FRAME_IGNORES &&
              kCeiling == FRAME_CEILING && (kRegion | kWatched) == FLAGS_OF_A_CHECKED_EXIT);

static_assert(offsetof(Thread, state) == THREAD_STATE &&
              offsetof(Thread, last_ticks) == THREAD_LAST_TICKS &&
              offsetof(Thread, ring) == THREAD_RING &&
              (1U << State::kIndexBits) - 1 == STATE_INDEX_MASK &&
              State::kPositionBits == STATE_POSITION_BITS);

static_assert(offsetof(format::Ring, header.limit) == RING_LIMIT &&
              offsetof(format::Ring, words) == RING_WORDS && format::kTimeBits == TIME_BITS &&
              format::kTimeMask == TIME_MASK && format::kExit == EXIT_CODE);

}  // namespace ticktree::runtime
