// With --adaptive, the end of each ring holds counters: one for each hot site of a muted function.
// Counting a call is then one increment, and being in the ring, the count outlives SIGKILL.
//
// Now and then the owner turns each counter into a Counted event and zeroes it. A reader of a live
// ring does the same with what is left.
#pragma once

#include "trace/format/chunk.h"
#include "trace/format/event_types.h"

namespace ticktree::format {

struct RingCounters {
  static constexpr uint32_t kMost = 2048;
  static constexpr uint32_t kWordsToTell = 4;  // The most that one counter's event takes.

  static constexpr unsigned kSiteShift = 44;  // A counter has its site above the count.

  static constexpr event::Counted read(uint64_t counter) {
    return {static_cast<uint32_t>(counter >> kSiteShift),
            counter & ((uint64_t{1} << kSiteShift) - 1)};
  }

  uint64_t counters[kMost];
  // While a counter is being told: 1 + its index, above the index of its event's first word. Once
  // that word is written, the counter is stale.
  uint64_t being_told;
  uint32_t used;  // Events never reach this far, so it is 0 in a ring that has no counters.
  uint32_t reserved;
};

constexpr uint32_t kCounterWords = sizeof(RingCounters) / sizeof(Word);
static_assert((kRingWords - kCounterWords) % 2 == 0);

inline RingCounters& counters_of(Ring& ring) {
  return *reinterpret_cast<RingCounters*>(ring.words + kRingWords - kCounterWords);
}

// For a copy of a ring that has `size` words of events: adds an event for each counter that is not
// zero, for which the owner has left room. Returns the new size.
inline uint32_t append_counts(Ring& ring, uint32_t size) {
  const RingCounters& all = counters_of(ring);
  const uint32_t used = all.used <= RingCounters::kMost ? all.used : 0;
  if (size + used * RingCounters::kWordsToTell > kRingWords - kCounterWords) return size;
  const auto stale = static_cast<uint32_t>(all.being_told) < size ? all.being_told >> 32 : 0;
  Word time = static_cast<Word>(ring.header.start_ticks);
  for (uint32_t i = 0; i < size; ++i) time = ring.words[i] < kTallyTag ? ring.words[i] : time;
  Word* out = ring.words + size;
  for (uint32_t i = 0; i < used; ++i) {
    const event::Counted counted = RingCounters::read(all.counters[i]);
    if (!counted.calls || i + 1 == stale) continue;
    *out++ = event_word(kCounted, time);
    const Fields fields = counted.encode();
    for (size_t field = 0; field < fields.size; ++field)
      out = encode_field(out, fields.values[field]);
  }
  return static_cast<uint32_t>(out - ring.words);
}

}  // namespace ticktree::format
