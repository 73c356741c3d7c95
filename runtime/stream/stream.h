// Writes a thread's events while it is protected, and empties its ring when that is full.
#pragma once

#include "runtime/stream/thread.h"
#include "trace/format/event_types.h"
#include "trace/format/payload.h"

namespace ticktree::runtime {

// Gives a new thread, a reused one or the survivor of a fork its stream, once it has a shadow
// stack. A reused one's starts at `began`, and that of one which has woken when it did. False if
// memory ran out.
bool open_stream(Thread& thread, uint64_t began);

void turn_ring(Thread& thread);  // Drains it, full or not, and starts the next chunk.

// An entry or the end of a frame, at `thread.now`. `frames` is +1 for the frame filled in above the
// top, or -1. While paused, those leave no trace.
void emit(Thread& thread, uint32_t code, int frames);

void emit_fields(Thread& thread, format::Code code, const format::Fields& fields);

// One of the structs of trace/format/event_types.h, at `thread.now`.
template <typename Typed>
void emit(Thread& thread, const Typed& event) {
  emit_fields(thread, Typed::kCode, event.encode());
}

void emit_payload(Thread& thread, format::Code code, const format::PayloadWriter& payload);

// Turns the ring's counters into events, so that readers know when those calls were made.
void emit_counts(Thread& thread);

void emit_tally(Thread& thread, uint32_t site);

// Emits the frame above the top as one that is back on the stack.
void emit_resume(Thread& thread);

// Records the time since `thread.now` as the runtime's, and moves that to the present.
void catch_up(Thread& thread);

// Opens the frame that a pause's time is charged to.
void emit_pause(Thread& thread);

// Records the time spent protected, and opens the ring to the hot path again.
void leave_protection(Thread& thread);

void refresh_name(Thread& thread);

// At exit, for another thread whose ring is plain memory: writes what it has so far.
void rescue_ring(const Thread& thread);

}  // namespace ticktree::runtime
