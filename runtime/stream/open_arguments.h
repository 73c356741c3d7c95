// Carries the arguments of open calls from each chunk to the next. A slow call outlasts the chunks
// that a flight recording or --keep-slowest holds, and its arguments matter most.
#pragma once

#include "runtime/stream/thread.h"

namespace ticktree::runtime {

struct OpenArguments {
  static constexpr size_t kDeepest = 256;
  static constexpr size_t kMostWords = 2048;

  // Where one frame's payload lies.
  struct Entry {
    uint64_t entered;  // The frame's, by which it is told from others that had its depth.
    uint64_t chunk;    // The start of the chunk, or `turns` while the words are in `kept`.
    uint32_t index;
    uint32_t size;
  };

  Entry by_depth[kDeepest];
  uint64_t turns;
  format::Word kept[kMostWords];
};

// The top frame's payload has been committed at this index of the chunk that began at `chunk`.
TICKTREE_ALWAYS_INLINE void remember_arguments(const Thread& thread, const Frame* top,
                                               uint64_t chunk, uint32_t index, uint32_t size) {
  const auto depth = static_cast<size_t>(top - thread.stack->frames - 1);
  if (depth < OpenArguments::kDeepest)
    thread.open_arguments->by_depth[depth] = {top->entered, chunk, index, size};
}

// The rest is protected.

void set_arguments_aside(Thread& thread);  // Before the ring is emptied.
// After the frame at this depth of its stack has been restated.
void restate_arguments(Thread& thread, const Frame& frame, size_t depth);

}  // namespace ticktree::runtime
