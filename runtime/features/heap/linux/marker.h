// Finds the live blocks that nothing points to. It is conservative: any aligned word whose value
// lies in a block keeps that block. The table of live blocks must be locked while this lives.
#pragma once

#include "runtime/features/heap/linux/safe_memory.h"
#include "runtime/features/heap/live_blocks.h"

namespace ticktree::heap {

class Marker {
 public:
  enum State : uint8_t { kLost, kLostIndirectly, kReachable };

  explicit Marker(SafeMemory& memory);
  bool is_ready() const { return is_ready_; }  // False if memory ran out.

  // Takes the range for a root, but for the blocks that lie in it.
  void add_root(Range range);
  // Spreads from the roots, then tells apart the lost blocks that other lost ones point to.
  void finish();

  size_t size() const { return size_; }
  const LiveBlock& block(size_t index) const { return blocks_[index]; }
  State state(size_t index) const { return states_[index]; }

  // Its own list of the blocks, which is no root.
  Range own_range() const { return blocks_.range(); }

  // glibc's own pointers to a chunk's header land in the last word of the block before it.
  bool skips_chunk_headers = false;

 private:
  size_t first_ending_after(uintptr_t address);  // `size()` if there is none.
  void scan(Range range);
  void follow(uintptr_t pointer);
  void spread();

  SafeMemory& memory_;
  const size_t capacity_;
  Pages<LiveBlock> blocks_;  // By address.
  Pages<State> states_;
  Pages<uint32_t> pending_;
  bool is_ready_;
  size_t size_ = 0;
  size_t pending_size_ = 0;
  size_t last_found_ = 0;
  size_t leader_ = SIZE_MAX;  // The lost block that is being spread from.
};

}  // namespace ticktree::heap
