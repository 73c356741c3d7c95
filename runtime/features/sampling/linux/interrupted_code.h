// Unwinds from the instruction that the signal has interrupted. Protected.
#pragma once

#include "runtime/features/sampling/linux/signal.h"
#include "runtime/stream/thread.h"
#include "trace/format/event_types.h"

namespace ticktree::runtime {

// Fills in where the sample fell, and emits it.
void record_sample(Thread& thread, const Interruption& interruption, format::event::Sample sample);

// Gives the thread its open calls, if it has run no hook since a silence.
void find_calls_around(Thread& thread, arch::Registers at);

}  // namespace ticktree::runtime
