// Finds the live blocks that nothing points to. It is conservative: any aligned word whose value
// lies in a block keeps that block. The table of live blocks must be locked while this lives.
#pragma once

#include "runtime/features/heap/live_blocks.h"
#include "runtime/features/heap/pages.h"

namespace ticktree::heap {

class Marker {
 public:
  enum State : uint8_t { kLost, kLostIndirectly, kReachable };

  // Calls `scan` on the parts of a range that can be read.
  using Reader = void (*)(Marker&, uintptr_t start, uintptr_t end);

  explicit Marker(Reader read);
  bool has_memory() const { return blocks_.get() && states_.get() && pending_.get(); }

  void scan(uintptr_t start, uintptr_t end);
  // Spreads from what has been scanned, then tells apart the lost blocks that others point to.
  void finish();

  size_t size() const { return size_; }
  const LiveBlock& block(size_t index) const { return blocks_[index]; }
  State state(size_t index) const { return states_[index]; }
  size_t first_ending_after(uintptr_t address) const;  // `size()` if there is none.

  // Its own list of the blocks, which is no root.
  uintptr_t own_start() const { return reinterpret_cast<uintptr_t>(blocks_.get()); }
  uintptr_t own_end() const { return own_start() + blocks_.bytes(); }

  // glibc's own pointers to a chunk's header land in the last word of the block before it.
  bool skips_chunk_headers = false;

 private:
  void spread();

  Reader read_;
  Pages<LiveBlock> blocks_;  // By address.
  Pages<State> states_;
  Pages<size_t> pending_;
  size_t size_ = 0;
  size_t pending_size_ = 0;
  size_t leader_ = SIZE_MAX;  // The lost block that is being spread from.
};

}  // namespace ticktree::heap
