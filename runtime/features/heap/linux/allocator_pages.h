// The pages that the allocator has mapped for itself. They hold its records of the blocks, and what
// was left in freed ones, so they are no roots.
//
// glibc's arenas are known by their headers. Any other allocator is seen calling mmap.
#pragma once

#include "runtime/features/heap/linux/safe_memory.h"

namespace ticktree::heap {

bool was_mapped_by_allocator(uintptr_t address);
// The first address above `start` for which that answer differs, or at least `limit`.
uintptr_t end_of_same_owner(uintptr_t start, uintptr_t limit);

// The extent of the glibc arena that `address` lies in; empty if it is in none.
Range glibc_arena_around(uintptr_t address, SafeMemory& memory);
constexpr uintptr_t kArenaAlignment = 64U << 20;

}  // namespace ticktree::heap
