// Segments of the file that are written again and again, which is what keeps a recording bounded.
// A slot is known by its offset; 0 is none. Free ones are reused oldest first, so what they still
// hold is the recent past. Protected.
#pragma once

#include "runtime/base/state.h"

namespace ticktree::runtime {

// Starts with no slots, or in flight mode with all that there will be. A child's flight recording
// takes them as it needs them, since most children are brief.
void open_slots(bool is_child);
void close_slots();

// Sets space aside as the trace grows, to carry on in once the disk or the limit is reached.
void keep_spare_slots();

// The caller holds the slot until it is released.
// Leaves `keep_free` slots for others; the file grows only if `may_grow`.
uint64_t take_slot(size_t keep_free, bool may_grow);
// Passes the size limit if it must.
uint64_t take_essential_slot();
// For a ring or the journal.
uint64_t take_slot_for_good();

void hold_slot(uint64_t slot);
void release_slot(uint64_t slot);

// Around a copy of the file that this process makes. Several threads may be making one.
void hold_all_slots();
void release_all_slots();

// Waits a while if somebody is copying the file.
bool write_slot(uint64_t slot, const format::ChunkHeader& chunk);
// Also waits if other threads are writing every slot that is shared.
bool overwrite_oldest_slot(const format::ChunkHeader& chunk);

}  // namespace ticktree::runtime
