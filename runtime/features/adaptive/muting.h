// --adaptive: notices hot, tiny functions and stops timing them. Their calls are then only tallied,
// until patching.h takes their hooks away altogether. Protected.
#pragma once

#include "runtime/stream/thread.h"

namespace ticktree::runtime {

void begin_weighing(Thread& thread);  // As a ring starts.

// Weighs the first `size` words of the thread's ring, and mutes what has earned it.
void adapt(const Thread& thread, uint32_t size);

}  // namespace ticktree::runtime
