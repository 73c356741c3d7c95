// Makes the hot sites of muted and hidden functions cheap. A muted entry gets a counter, and then a
// stub that increments it; every other call of a hook is skipped. The hooks of a function that
// rules often leave out get guards. Protected.
//
// A thread only patches code that it is running, which therefore cannot be unloaded under it. Any
// subset of sites may be patched: an exit with no entry is ignored, and an entry with no exit is
// repaired.
#pragma once

#include "runtime/stream/counters.h"

namespace ticktree::runtime {

// Counts a dropped call's pass through its site, and tells when `streamline` is due. As counters
// run short, a site has to be hotter to get one.
TICKTREE_ALWAYS_INLINE bool is_hot(Site& site) {
  constexpr int kFewestHits = 64;
  constexpr uint32_t kCountersPerDoubling = format::RingCounters::kMost / 8;
  if (!(site.flags & kWarming)) return false;
  // Threads may lose each other's hits, which only puts it off.
  arch::store(site.hits, arch::load(site.hits) + 1);
  const bool needs_counter = (site.flags & kCountedBySite) && !site.counter;
  return site.hits >= kFewestHits << (needs_counter ? counters_in_use() / kCountersPerDoubling : 0);
}

void streamline(Site& site, const Call& call, bool is_tail);

// Has a muted function timed again. The caller is running the code at `running`. Under the sites
// lock.
void restore_function(uint32_t first, uintptr_t running);

void restore_all_functions();  // Of the modules that cannot be unloaded.

// Compilers let several inlined functions share an exit. So when a function turns up that is not
// dropped, the exits around it are put back until it has shown which are its own.
void restore_inlined_exits(const Call& call);
void note_exit_of(uintptr_t function);
void note_missed_exit_of(uintptr_t function);  // Its thread may have stalled for too long.

}  // namespace ticktree::runtime
