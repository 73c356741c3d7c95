// When the hooks wake, a thread in a long loop may not call one for a long time. So each gets a
// timer on its processor time, which fires once if the thread runs, and so interrupts no wait.
// Protected.
#pragma once

#include "runtime/base/state.h"

namespace ticktree::runtime {

// Notes every thread that there is now. `ticks` is when the hooks wake.
void list_threads(uint64_t ticks);
// Starts their timers, once the hooks are awake.
void greet_threads();

// That time, if the calling thread was among them and has not asked before. Otherwise 0.
uint64_t claim_greeting();

// Returns how many threads have not asked.
size_t end_greetings();

}  // namespace ticktree::runtime
