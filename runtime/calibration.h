// Measures what the hooks cost in this process, by running them.
#pragma once

#include "runtime/process.h"

namespace ticktree::runtime {

// Protected, with the gate open and no other thread recording yet.
format::HookCost calibrate(HookShape shape);

}  // namespace ticktree::runtime
