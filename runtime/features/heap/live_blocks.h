// The blocks that are allocated now. Kept only for the leak scan: readers work them out for
// themselves. Any thread may call these, and the table stays usable in a forked child.
#pragma once

#include "runtime/arch/arch.h"

namespace ticktree::heap {

struct LiveBlock {
  uintptr_t address;
  size_t size;
};

bool open_live_blocks();  // False if memory ran out.

void remember(uintptr_t address, size_t size);
size_t forget(uintptr_t address);  // Returns its size, or 0.

// Spans a realloc, in which the contents are in no listed block. The lock waits for it.
class Move {
 public:
  explicit Move(uintptr_t address) : count_(address ? begin(address) : nullptr) {}  // 0 for none.
  Move(const Move&) = delete;
  Move& operator=(const Move&) = delete;
  ~Move() {
    if (count_) arch::fetch_add(*count_, -1);
  }

 private:
  static int32_t* begin(uintptr_t address);

  int32_t* count_;
};

// Holds off every other thread's `remember` and `forget`. False if some block was not remembered,
// or if the table cannot be had; it must be unlocked either way.
bool lock_live_blocks();
void unlock_live_blocks();

// While locked. The second may give a block twice.
size_t live_block_limit();
size_t copy_live_blocks(LiveBlock* blocks, size_t capacity);

}  // namespace ticktree::heap
