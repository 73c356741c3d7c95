// Turns a sample into an event. It changes nothing about the shadow stack, since the sample may
// have fallen in a hook, or in code whose unwind table is not exact at each instruction. Protected.
#pragma once

#include "runtime/features/sampling/walk.h"
#include "trace/format/event_types.h"

namespace ticktree::runtime {

// Fills in where the sample fell. False if that is all that there is to do with it; otherwise it
// goes on to `record_walk`. A `pc` of 0 stands for somewhere in the runtime.
bool place_sample(Thread& thread, uintptr_t pc, format::event::Sample& sample);

void record_walk(Thread& thread, const SampleWalk& walk, format::event::Sample sample);

}  // namespace ticktree::runtime
