// The signal that samples arrive by, and the stack that its handler runs on.
//
// It is one of the two that glibc keeps for itself. No program can block, catch, reset or wait for
// it through libc, and none is told of it by sigaction. glibc uses it for pthread_cancel, from a
// handler that ignores what a timer sends; whichever of us comes second, both go on working.
#pragma once

#include <signal.h>
#include <ucontext.h>

#include "runtime/os/os.h"
#include "trace/format/attachment.h"

namespace ticktree::runtime {

constexpr int kSampleSignal = format::kRequestSignal;

constexpr int kGreetingValue = 1;  // What a greeting's timer sends, and a sampler's does not.

struct Interruption {
  enum Cause { kPerf, kTimer, kGreeting, kRequest };

  Cause cause;
  arch::Registers at;
  uintptr_t link;  // The link register, where there is one.
  const siginfo_t& details;
  ucontext_t& saved;  // What the kernel restores afterwards, the thread's alternate stack among it.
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
