// Finds out by unwinding where a call really is, and brings the shadow stack into line: frames that
// an exception or longjmp skipped are popped, and fibers and handlers get their own stack. It runs
// once for each new site, and after each such jump. Protected.
#pragma once

#include "runtime/sites/sites.h"
#include "runtime/stream/thread.h"

namespace ticktree::runtime {

// Leaves the frame that the entry is made under on top. False if memory ran out.
bool repair_for_entry(Thread& thread, const Call& call, Site& site);

// The frame that the exit ends, which may still have dead ones above it. Null if it has none.
const Frame* repair_for_exit(Thread& thread, const Call& call, const Site& site, bool is_tail);

// For a thread that was interrupted, and has run no hook since a silence. `at.pc` is one past the
// instruction, as if that were a call.
void find_open_calls(Thread& thread, const arch::Registers& at, const FrameRule& rule);

// For a call that the program itself makes: leaves the frame that it is made under on top.
const Site& settle(Thread& thread, const Call& call, const SiteRequest& request);

}  // namespace ticktree::runtime
