// One shadow stack for each real stack, known by the real one's base. A thread's stream shows the
// stack that it is on, above any that a signal handler has interrupted. Protected.
#pragma once

#include "runtime/thread.h"

namespace ticktree::runtime {

// Leaves the thread with a current stack. The survivor of a fork keeps its frames.
bool open_stacks(Thread& thread, bool is_reused);

// Makes the stack with this base the current one. False if memory ran out.
bool switch_stack(Thread& thread, uintptr_t base, bool is_handler);

// Returns to the interrupted stack if a handler has no frames left.
void drop_finished_handlers(Thread& thread);

// If the current stack's fiber has gone on in another thread, forgets its frames.
void give_up_if_stolen(Thread& thread);

// Makes room above the top. False if memory ran out.
bool grow_stack(Thread& thread);

// Pops to `parent` the frames that were left without a return.
void pop_dead_frames(Thread& thread, const Frame* parent);
void pop_all_frames(Thread& thread);

// Suspends every open frame, calls `between`, and resumes them.
void replay_stacks(Thread& thread, void (*between)(Thread&));

// Calls `visit(first, end)` for the frames of each open stack, outermost first.
template <typename Visit>
void for_each_open_span(const Thread& thread, Visit visit) {
  for (const Stack* done = nullptr; done != thread.stack;) {
    const Stack* stack = thread.stack;
    while (stack->interrupted != done) stack = stack->interrupted;
    visit(stack->frames + 1, (stack == thread.stack ? thread.top() : stack->top) + 1);
    done = stack;
  }
}

}  // namespace ticktree::runtime
