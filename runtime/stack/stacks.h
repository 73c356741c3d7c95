// One shadow stack for each real stack, known by the real one's base. A thread's stream shows the
// stack that it is on, above any that a signal handler has interrupted. Protected.
#pragma once

#include "runtime/stream/thread.h"

namespace ticktree::runtime {

// Leaves the thread with a current stack. The survivor of a fork keeps its frames.
bool open_stacks(Thread& thread, bool is_reused);

// After a silence. The first is for frames that the thread's stream does not show; the second also
// keeps threads from finding each other's.
void forget_frames(Thread& thread);
void forget_parked_stacks();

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

// Whether any thread has a call of the function open that began at or before this tick.
bool is_open_anywhere(uint32_t first_site, uint64_t since = UINT64_MAX);

}  // namespace ticktree::runtime
