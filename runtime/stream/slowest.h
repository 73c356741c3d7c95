// Keeps the chunks of the slowest calls of one function from being overwritten. Protected.
#pragma once

#include "runtime/base/state.h"

namespace ticktree::runtime {

// A thread's latest chunks, which it holds on to in case a call in them turns out slow.
struct RecentChunks {
  static constexpr size_t kMost = 256;
  struct Chunk {
    uint64_t slot;
    uint64_t start_ticks;
  };
  Chunk chunks[kMost];
  size_t next;
};

void open_slowest();
void close_slowest();
bool keeps_any_slowest();

void remember_chunk(RecentChunks& recent, uint64_t slot, uint64_t start_ticks);

// A call that began at `began` has ended in the latest chunk.
void offer_slow_call(const RecentChunks& recent, uint64_t ticks, uint64_t began);

}  // namespace ticktree::runtime
