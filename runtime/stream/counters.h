// The counters of trace/format/ring_counters.h. Each has one index, which is the same in every
// ring.
#pragma once

#include "runtime/stream/thread.h"
#include "trace/format/ring_counters.h"

namespace ticktree::runtime {

// False if the thread needs attention first, as it does when its ring is closed.
TICKTREE_ALWAYS_INLINE bool count_call(Thread& thread, uint16_t counter) {
  format::Ring& ring = *thread.ring;
  if (!arch::load(ring.header.limit)) return false;
  arch::increment(format::counters_of(ring).counters[counter - 1]);
  return true;
}

uint32_t counters_in_use();

// The rest is protected.

void open_counters(bool has_any);  // Before any ring is opened.

// Gives the site a counter in every ring, if it has none. False once they are all taken. Under the
// sites lock.
bool assign_counter(Site& site);

// For a new ring: makes it the thread's, with the counters that there are so far.
void install_ring(Thread& thread, const LiveSegment& segment);

}  // namespace ticktree::runtime
