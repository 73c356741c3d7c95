// Notices a muted function that has turned slow: the samples beneath it, divided by its count, give
// its mean time. Each thread reviews its own calls. Protected.
#pragma once

#include "runtime/stream/thread.h"

namespace ticktree::runtime {

// A sample of `ns` fell beneath these return addresses, none of which has a recorded frame.
void review_sample(Thread& thread, const uintptr_t* frames, size_t count, uint64_t ns);

// Takes the counts in the first `size` words of the ring, which is about to be drained.
void review_full_ring(Thread& thread, uint32_t size);

void restart_review(Thread& thread);  // For a new stream.

}  // namespace ticktree::runtime
