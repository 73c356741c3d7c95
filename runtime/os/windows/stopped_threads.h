// Windows lets a program suspend or kill a thread anywhere, even while it holds one of our locks.
//
// So SuspendThread and TerminateThread are replaced by functions that let their target leave the
// protected part first. If a thread is stopped there by other means, whoever waits for it ends the
// recording, and jumps out of its own work. The trace is then that of a killed process.
#pragma once

#include "runtime/os/windows/image.h"

namespace ticktree::os {

void prepare_thread_stops();  // While the DLL is being attached.
// Under the loader's lock, once the module's imports are bound.
void defer_thread_stops_of(Image image);

}  // namespace ticktree::os
