#include "runtime/stream/counters.h"

#include "runtime/sites/facts.h"
#include "runtime/stream/threads.h"

namespace ticktree::runtime {
namespace {

using format::RingCounters;

uint32_t sites[RingCounters::kMost];  // By counter.
uint32_t used;

// The ring's owner may be counting meanwhile, but not with these.
void label_new_counters(format::Ring& ring) {
  RingCounters& all = format::counters_of(ring);
  for (uint32_t i = all.used; i < used; ++i)
    all.counters[i] = uint64_t{sites[i]} << RingCounters::kSiteShift;
  if (used) arch::store(all.used, used);
}

}  // namespace

uint32_t counters_in_use() { return arch::load(used); }

void open_counters(bool has_any) {
  constexpr uint32_t kRoom =
      format::kCounterWords + RingCounters::kMost * RingCounters::kWordsToTell;
  arch::store(used, 0);
  ring_limit = kWholeRingLimit - (has_any ? kRoom : 0);
}

bool assign_counter(Site& site) {
  uint16_t& counter = site_facts[site.id].counter;
  if (!counter) {
    if (used == RingCounters::kMost) return false;
    sites[used] = site.id;
    arch::store(used, used + 1);
    for (const Thread* thread = first_thread(); thread; thread = thread->next) {
      if (thread->segment.payload) label_new_counters(*thread->ring);
    }
    counter = static_cast<uint16_t>(used);
  }
  arch::store(site.counter, counter);
  return true;
}

void install_ring(Thread& thread, const LiveSegment& segment) {
  const Lock lock(gate.sites_lock);
  thread.segment = segment;
  if (void* const onto = thread.closed_segment) {
    void* const start = static_cast<format::ChunkHeader*>(segment.payload) - 1;
    thread.segment.payload =
        static_cast<format::ChunkHeader*>(os::move_mapping(start, onto, format::kSegmentBytes)) + 1;
    thread.closed_segment = nullptr;
  }
  thread.ring = static_cast<format::Ring*>(thread.segment.payload);
  label_new_counters(*thread.ring);
}

}  // namespace ticktree::runtime
