// The three things to do with a full ring: append it, fold it, or write it over the oldest one.
// Protected.
#pragma once

#include "runtime/stream/thread.h"

namespace ticktree::runtime {

void open_drain();

// Disposes of the first `size` words of the thread's ring.
void drain(Thread& thread, uint32_t size);

bool is_summarizing(const Thread& thread);

}  // namespace ticktree::runtime
