// Unwinds a sample that `ticktree run` has taken, through its copy of the stack. Protected, and
// while no module can be unmapped: unlike a live frame, a copy keeps none of them loaded.
#pragma once

#include "runtime/stream/thread.h"
#include "trace/format/sample_board.h"

namespace ticktree::runtime {

void record_outside_sample(Thread& thread, const format::OutsideSample& taken,
                           const uint8_t* stack_copy);

}  // namespace ticktree::runtime
