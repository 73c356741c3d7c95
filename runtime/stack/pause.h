// Pauses, as each thread comes to notice them. Protected.
#pragma once

#include "runtime/stream/thread.h"

namespace ticktree::runtime {

// If collection has been paused or resumed, takes the thread's frames off its stream or puts them
// back. They stay on its shadow stack, so that callers are right afterwards.
void follow_pause(Thread& thread);

}  // namespace ticktree::runtime
