#include "runtime/output/slots.h"

#include "runtime/base/check.h"
#include "runtime/base/containers.h"
#include "runtime/base/settings.h"
#include "runtime/output/storage.h"

namespace ticktree::runtime {
namespace {

using format::kSegmentBytes;

struct Slot {
  uint64_t next_free;
  uint32_t holders;
};

Map<Slot> slots;
uint64_t oldest_free;
uint64_t newest_free;
size_t free_count;
size_t being_overwritten;
uint64_t appended_chunks;
bool flight_may_grow;
uint32_t own_holds;  // Apart from the header's, which readers change with no lock.

bool is_flight() { return settings.mode == format::Mode::kFlight; }

Slot* slot_at(uint64_t offset) { return slots.at(hash_of(offset)); }

void push_free(uint64_t offset) {
  if (!slot_at(offset)) return;
  if (free_count++) {
    if (Slot* newest = slot_at(newest_free)) newest->next_free = offset;
  } else {
    oldest_free = offset;
  }
  newest_free = offset;
}

uint64_t held(uint64_t offset) {
  Slot* slot = offset ? slot_at(offset) : nullptr;
  if (!slot) return 0;
  slot->holders = 1;
  return offset;
}

uint64_t pop_free(size_t keep_free) {
  const Slot* oldest = free_count > keep_free ? slot_at(oldest_free) : nullptr;
  if (!oldest) return 0;
  --free_count;
  const uint64_t offset = oldest_free;
  oldest_free = oldest->next_free;
  return held(offset);
}

// Takes fewer if that is all there is.
void add_free(uint64_t count) {
  for (; count; count /= 2) {
    const uint64_t first = reserve_segments(static_cast<uint32_t>(count), false);
    for (uint64_t i = 0; first && i < count; ++i) push_free(first + i * kSegmentBytes);
    if (first) return;
  }
}

uint64_t take_flight_slot(size_t keep_free) {
  const uint64_t fresh = flight_may_grow ? held(reserve_segments(1, false)) : 0;
  flight_may_grow = fresh;
  return fresh ? fresh : pop_free(keep_free);
}

void wait_for_copies() {
  constexpr unsigned kAboutASecond = 4000;
  for (unsigned attempt = 0; arch::load(process->holds) || arch::load(own_holds); ++attempt) {
    if (attempt == kAboutASecond) return arch::store(process->holds, 0);  // It may have died.
    os::back_off(attempt);
  }
}

}  // namespace

void open_slots(bool is_child) {
  own_holds = 0;
  slots = {};  // A fork may have caught another thread changing it.
  free_count = being_overwritten = 0;
  appended_chunks = 0;
  flight_may_grow = is_flight() && is_child;
  if (is_flight()) add_free(is_child ? 1 : settings.max_size / kSegmentBytes - 1);
}

void close_slots() { slots.clear(); }

void keep_spare_slots() {
  constexpr size_t kFewest = 8;
  constexpr size_t kMost = 256;
  const uint64_t appended = arch::fetch_add(appended_chunks, 1);
  if (appended % 64) return;
  const Lock lock(gate.slots_lock);
  const uint64_t share = appended / 8;
  const uint64_t wanted = share < kFewest ? kFewest : share > kMost ? kMost : share;
  if (free_count < wanted) add_free(wanted - free_count);
}

uint64_t take_slot(size_t keep_free, bool may_grow) {
  const Lock lock(gate.slots_lock);
  const uint64_t slot = pop_free(keep_free);
  return slot || !may_grow ? slot : held(reserve_segments(1, false));
}

uint64_t take_essential_slot() {
  const Lock lock(gate.slots_lock);
  const uint64_t slot = pop_free(0);
  return slot ? slot : held(reserve_segments(1, true));
}

uint64_t take_slot_for_good() {
  if (is_flight() || process->stopped_ticks) wait_for_copies();
  const Lock lock(gate.slots_lock);
  // Elsewhere a free slot may be a spare, or hold a summary's last moments.
  uint64_t slot = is_flight() ? take_flight_slot(1) : reserve_segments(1, false);
  if (!slot && !is_flight()) slot = pop_free(2);
  return slot ? slot : reserve_segments(1, true);
}

void hold_slot(uint64_t offset) {
  const Lock lock(gate.slots_lock);
  if (Slot* slot = slot_at(offset)) ++slot->holders;
}

void release_slot(uint64_t offset) {
  const Lock lock(gate.slots_lock);
  Slot* slot = slot_at(offset);
  TICKTREE_CHECK(!slot || slot->holders);
  if (slot && --slot->holders == 0) push_free(offset);
}

void hold_all_slots() { arch::fetch_add(own_holds, 1); }
void release_all_slots() { arch::fetch_add(own_holds, -1); }

bool write_slot(uint64_t slot, const format::ChunkHeader& chunk) {
  wait_for_copies();
  return write_chunk_at(slot, chunk);
}

bool overwrite_oldest_slot(const format::ChunkHeader& chunk) {
  uint64_t slot = 0;
  os::Patience patience;
  for (unsigned attempt = 0; !slot; ++attempt) {
    if (attempt) {
      patience.give_up_if_hopeless();
      os::back_off(attempt);
    }
    const Lock lock(gate.slots_lock);
    slot = take_flight_slot(0);
    if (!slot && (!being_overwritten || os::others_were_killed())) return false;
    being_overwritten += slot != 0;
  }
  const bool written = write_slot(slot, chunk);
  const Lock lock(gate.slots_lock);
  --being_overwritten;
  push_free(slot);
  return written;
}

}  // namespace ticktree::runtime
