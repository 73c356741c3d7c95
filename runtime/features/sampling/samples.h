// Turns an interruption into an event. Protected.
#pragma once

#include "runtime/stream/thread.h"
#include "trace/format/event_types.h"

namespace ticktree::runtime {

// Fills in where the sample fell, and emits it. It changes nothing about the shadow stack, since it
// may have interrupted a hook, or code whose unwind table is not exact at each instruction.
void record_sample(Thread& thread, arch::Registers at, format::event::Sample sample);

// Gives the thread its open calls, if it has run no hook since a silence.
void find_calls_around(Thread& thread, arch::Registers at);

}  // namespace ticktree::runtime
