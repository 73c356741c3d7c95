// What 64-bit Arm needs beyond stubs.h. Protected, and under the sites lock.
#pragma once

#include <stdint.h>

namespace ticktree::runtime {

// A `ret` that a branch at `address` can reach, or 0.
uintptr_t return_stub_near(uintptr_t address);

}  // namespace ticktree::runtime
