// The signal that samples arrive by, and the stack that its handler runs on.
//
// It is one of the two that glibc keeps for itself. No program can block, catch, reset or wait for
// it through libc, and none is told of it by sigaction. glibc uses it for pthread_cancel, from a
// handler that ignores what a timer sends; whichever of us comes second, both go on working.
#pragma once

#include <signal.h>

#include "runtime/os/os.h"

namespace ticktree::runtime {

constexpr int kSampleSignal = 32;

struct Interruption {
  arch::Registers at;
  bool is_from_timer;     // Otherwise from perf.
  stack_t& signal_stack;  // The thread's, which the kernel restores from here afterwards.
};

// Also takes the signal back from glibc. `handler` runs with every signal blocked.
bool catch_sample_signal(void (*handler)(const Interruption&));

// The kernel's signal frame takes kilobytes, which a fiber or a nearly full stack may not have. So
// samples run on the thread's alternate stack: the host's if it has one, and otherwise ours.
stack_t current_signal_stack();
void set_signal_stack(const stack_t& stack);
// Whether it has room for a sample on top of one of the host's own handlers.
bool has_room_for_samples(const stack_t& stack);

}  // namespace ticktree::runtime
