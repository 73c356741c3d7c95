// A request comes from outside, at any moment. The kernel goes on with most system calls that it
// interrupts, but ends those that wait for a time or for several things with EINTR.
#pragma once

#include "runtime/features/sampling/linux/signal.h"

namespace ticktree::runtime {

// Has the thread make such a call again, if it can be told which call that was, and if waiting
// anew either ends at the same time or is short.
void restart_interrupted_wait(const Interruption& interruption);

}  // namespace ticktree::runtime
