// An entry or exit that could not be handled without a system call: its site is new, the shadow
// stack needs repair, or the ring is full. Protected.
#pragma once

#include "runtime/stream/thread.h"

namespace ticktree::runtime {

void enter_with_repair(Thread& thread, const Call& call);
void leave_with_repair(Thread& thread, const Call& call, bool is_tail);

}  // namespace ticktree::runtime
