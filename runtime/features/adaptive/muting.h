// --adaptive: mutes the functions whose hooks cost more than their timing is worth. Their calls are
// then counted, and samples say where their time goes. Protected.
#pragma once

#include "runtime/stream/thread.h"

namespace ticktree::runtime {

void begin_weighing(Thread& thread);  // As a ring starts.

// Turns the ring, and so has it weighed, if its latest calls came thick and fast.
void end_ring_after_burst(Thread& thread);

// Weighs the first `size` words of the thread's ring, and mutes what has earned it.
void weigh_ring(Thread& thread, uint32_t size);

// Has a muted function timed again, if its calls have become this long on average. The caller is
// running the code at `running`.
void unmute_if_slow(uint32_t first, uint64_t ticks_per_call, uintptr_t running);

void forget_histories();  // Along with the sites that they are of.

}  // namespace ticktree::runtime
