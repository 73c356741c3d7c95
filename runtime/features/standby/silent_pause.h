// A paused hook keeps the shadow stack, which costs about as much as recording. So a pause that
// lasts falls silent, and finds the open calls by unwinding when it ends. Protected.
#pragma once

#include "runtime/stream/thread.h"

namespace ticktree::runtime {

void consider_silence(const Thread& thread);  // For a thread that is paused.
void end_silent_pause();                      // If there is one.

}  // namespace ticktree::runtime
