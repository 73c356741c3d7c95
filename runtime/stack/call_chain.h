// The real frames between a call and the nearest recorded frame: those above an allocation, or the
// muted functions above a timed one. Each chain of return addresses becomes one site, whose parent
// is the chain without its innermost frame.
#pragma once

#include "runtime/stream/thread.h"

namespace ticktree::runtime {

constexpr uint32_t kLongestChain = 128;

// Steps out of a frame that a FrameRule cannot describe, if the heap library has a way to.
extern TICKTREE_HIDDEN bool (*hard_step)(arch::Registers& at);

void forget_chains();  // Along with the sites that they stand for.

// Also proves that `top` is the frame that the call is made under. 0 if that, or the site, takes
// going protected. A chain keeps its innermost `limit` frames.
uint32_t find_chain(const Thread& thread, const Frame& top, const arch::Registers& at,
                    uint32_t limit);

// Protected, and once the thread has settled.
uint32_t learn_chain(const Thread& thread, const arch::Registers& at, uint32_t limit);

// The id that a call of a kIndirect site is recorded under: the site's own, or one that also names
// the muted functions between it and `top`. They return what the two above do, and when.
uint32_t find_indirect_site(const Thread& thread, const Frame& top, const Site& site,
                            const Call& call);
uint32_t learn_indirect_site(const Thread& thread, const Site& site, const Call& call);

}  // namespace ticktree::runtime
