// --adaptive: notices hot, tiny functions and stops timing them. Their calls are then only tallied,
// until patching.h takes their hooks away altogether. Protected.
#pragma once

#include "runtime/thread.h"

namespace ticktree::runtime {

void begin_weighing(Thread& thread);  // As a ring starts.

// Weighs the first `size` words of the thread's ring, and mutes what has earned it.
void adapt(const Thread& thread, uint32_t size);

// Whether any thread has a call of the function open that began at or before this tick.
bool is_open_anywhere(uint32_t first_site, uint64_t since);

}  // namespace ticktree::runtime
