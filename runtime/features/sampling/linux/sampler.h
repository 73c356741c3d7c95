// One thread's sampling: its sources, and the stack that we lend it for signals.
#pragma once

#include <signal.h>

#include "runtime/features/sampling/linux/sources.h"

namespace ticktree::runtime {

struct ThreadSampler {
  // A handler of the host's that asks for an alternate stack, in a thread that has none, runs here
  // too.
  static constexpr size_t kStackBytes = 124U << 10;

  Sources sources;
  uint32_t process_id;  // That the sources are open in, or 0.
  uint32_t wakings;     // The process's, as of then.
  bool has_stepped_aside;
  ThreadSampler* next_free;
  // For a thread that is being created: what it is to run.
  void* (*start)(void*);
  void* argument;

  // It lies just below this.
  stack_t stack() { return {reinterpret_cast<char*>(this) - kStackBytes, 0, kStackBytes}; }
};

extern TICKTREE_HIDDEN TICKTREE_THREAD_LOCAL ThreadSampler* this_sampler;

// Whether a new thread gets its sampler at its start, and not from its first hook.
bool samples_new_threads();

// The rest is protected.

// Makes sure that the signal of trace/format/attachment.h is heard. False if it cannot be.
bool listen_for_requests();

ThreadSampler* take_sampler();  // Null if memory ran out.
void give_back_sampler(ThreadSampler& sampler);

// After the host has changed the calling thread's alternate stack to this.
void follow_signal_stack(stack_t& stack);

}  // namespace ticktree::runtime
