// Notes which thread ends the process. Windows tells of a fault before it knows whether the program
// will handle it, so the mark is taken back if the thread records anything more.
#pragma once

namespace ticktree::os {

void watch_faults();
void forget_faults();  // The process is ending in good order.

}  // namespace ticktree::os
