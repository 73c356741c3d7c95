// Finds out by unwinding where a call really is, and brings the shadow stack into line: frames that
// an exception or longjmp skipped are popped, and fibers and handlers get their own stack. It runs
// once for each new site, and after each such jump. Protected.
#pragma once

#include "runtime/thread.h"

namespace ticktree::runtime {

void enter_with_repair(Thread& thread, const Call& call);
void leave_with_repair(Thread& thread, const Call& call, bool is_tail);

// For a call that the program itself makes: leaves the frame that it is made under on top.
const Site& settle(Thread& thread, const Call& call, const SiteRequest& request);

}  // namespace ticktree::runtime
