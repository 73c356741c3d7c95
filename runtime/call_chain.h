// The real frames between a call to the allocator and the nearest recorded one. Each chain of
// return addresses becomes one site, whose parent is the chain without its innermost frame.
#pragma once

#include "runtime/heap_bridge.h"
#include "runtime/thread.h"

namespace ticktree::runtime {

constexpr uint32_t kLongestChain = 128;

extern TICKTREE_HIDDEN HardStep hard_step;

// Also proves that `top` is the frame that the call is made under. 0 if that, or the site, takes
// going protected. A chain keeps its innermost `limit` frames.
uint32_t find_chain(const Thread& thread, const Frame& top, const arch::Registers& at,
                    uint32_t limit);

// Protected, and once the thread has settled.
uint32_t learn_chain(const Thread& thread, const arch::Registers& at, uint32_t limit);

}  // namespace ticktree::runtime
