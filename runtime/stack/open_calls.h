// Gives frames to calls whose entry hooks left none: because the function was muted then, or the
// hooks were silent. They are recorded as resumed, so they hold time and count as no call.
// Protected.
#pragma once

#include "runtime/sites/sites.h"
#include "runtime/stream/thread.h"

namespace ticktree::runtime {

// Pushes the frame that the entry hook would have, given the registers of the function's caller.
void resume_call(Thread& thread, const EntryHook& hook, const arch::Registers& caller);

// Fills the current stack, which has no frames, with the instrumented functions around `call`.
// `is_tail` says that the call is an exit hook which has taken the place of its function.
void resume_open_calls(Thread& thread, const Call& call, const FrameRule& rule, bool is_tail);

}  // namespace ticktree::runtime
