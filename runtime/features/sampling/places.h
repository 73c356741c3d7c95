// Numbers the instructions and stacks that samples fall in, apart from sites, and writes each to
// the journal once. Protected, and under the sites lock.
#pragma once

#include "runtime/base/state.h"

namespace ticktree::runtime {

// format::kProfilerPlace for our own code, and format::kNoPlace past the limit.
uint32_t place_id(uintptr_t address);

// `frames` are return addresses, innermost first. Our own are left out.
uint32_t stack_id(const uintptr_t* frames, size_t count, bool is_cut);

void forget_places();  // And the stacks.

// Each system's folder defines these two.
bool is_profilers_code(uintptr_t address);
uintptr_t function_of_place(uintptr_t address);  // As `address_of_function` has it, or 0.

}  // namespace ticktree::runtime
