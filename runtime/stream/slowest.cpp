#include "runtime/stream/slowest.h"

#include "runtime/base/containers.h"
#include "runtime/base/settings.h"
#include "runtime/output/slots.h"
#include "runtime/sites/plan.h"
#include "trace/format/sizes.h"

namespace ticktree::runtime {
namespace {

struct Kept {
  uint64_t ticks;
  size_t slot_count;
  uint64_t slots[RecentChunks::kMost];
};

Array<Kept> kept;
uint64_t to_beat;

// Shares the size limit between the kept calls and a few threads.
size_t window() {
  constexpr uint64_t kThreadsAllowedFor = 8;
  constexpr uint64_t kDefaultChunks = 32;
  if (settings.max_size == format::kDefaultMaxSize) return kDefaultChunks;
  const uint64_t chunks =
      settings.max_size / format::kSegmentBytes / (plan_slowest_count() + kThreadsAllowedFor);
  return chunks < 2                     ? 2
         : chunks > RecentChunks::kMost ? RecentChunks::kMost
                                        : static_cast<size_t>(chunks);
}

Kept& quickest() {
  Kept* found = kept.begin();
  for (Kept& call : kept) {
    if (call.ticks < found->ticks) found = &call;
  }
  return *found;
}

}  // namespace

void open_slowest() {
  kept = {};
  to_beat = 0;
  static_cast<void>(kept.grow_to(plan_slowest_count()));
}

void close_slowest() { kept.release(); }

bool keeps_any_slowest() { return kept.size(); }

void remember_chunk(RecentChunks& recent, uint64_t slot, uint64_t start_ticks) {
  RecentChunks::Chunk& oldest = recent.chunks[recent.next++ % window()];
  if (oldest.slot) release_slot(oldest.slot);
  hold_slot(slot);
  oldest = {slot, start_ticks};
}

void offer_slow_call(const RecentChunks& recent, uint64_t ticks, uint64_t began) {
  if (ticks <= arch::load(to_beat)) return;
  const Lock lock(gate.slowest_lock);
  Kept& call = quickest();
  if (ticks <= call.ticks) return;
  while (call.slot_count) release_slot(call.slots[--call.slot_count]);
  call.ticks = ticks;
  const size_t size = window();
  for (size_t back = 1; back <= size && back <= recent.next; ++back) {
    const RecentChunks::Chunk& chunk = recent.chunks[(recent.next - back) % size];
    hold_slot(chunk.slot);
    call.slots[call.slot_count++] = chunk.slot;
    if (chunk.start_ticks < began) break;
  }
  arch::store(to_beat, quickest().ticks);
}

}  // namespace ticktree::runtime
