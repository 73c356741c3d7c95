// Pauses, as each thread comes to notice them. Protected.
#pragma once

#include "runtime/stream/thread.h"

namespace ticktree::runtime {

// If collection has been paused or resumed, takes the thread's frames off its stream or puts them
// back. They stay on its shadow stack, so that callers are right afterwards.
void follow_pause(Thread& thread);

// Has the thread start over with no frames, if the hooks have been silent since its last event.
// `is_new` says that the caller has just adopted it.
void follow_waking(Thread& thread, bool is_new);

extern TICKTREE_HIDDEN uint64_t silent_pause_ticks;  // When the last pause that fell silent began.

}  // namespace ticktree::runtime
