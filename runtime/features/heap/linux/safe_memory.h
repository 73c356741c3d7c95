// Reads memory that may not be there: a guard page, a file that has shrunk, a block that was freed
// behind our back, or what another thread is unmapping at this moment. It never faults.
#pragma once

#include "runtime/features/heap/pages.h"

namespace ticktree::heap {

// As of now.
bool is_readable(uintptr_t address);

class SafeMemory {
 public:
  // Where no other thread can run, a page that was readable once stays so, and is read in place.
  explicit SafeMemory(bool others_are_still);
  SafeMemory(const SafeMemory&) = delete;
  SafeMemory& operator=(const SafeMemory&) = delete;
  ~SafeMemory();

  bool is_ready() const { return copy_.get() && readable_.get(); }

  // Where the byte at `address` and the rest of its page can be read until the next call, or null.
  const void* at(uintptr_t address);
  uintptr_t word_at(uintptr_t address);  // 0 if it cannot be read.

  // Calls `visit(words, count)` for each readable piece that lies within one page. It skips
  // pages that were never touched, since a reservation may span terabytes.
  template <typename Visit>
  void for_each_piece(Range range, const Visit& visit) {
    constexpr uintptr_t kWord = sizeof(uintptr_t);
    const bool is_large = range.end - range.start > 16 * page_;
    for (uintptr_t start = (range.start + kWord - 1) & ~(kWord - 1); start + kWord <= range.end;) {
      const uintptr_t page_end = (start | (page_ - 1)) + 1;
      if (const void* const words = !is_large || was_touched(start) ? at(start) : nullptr)
        visit(static_cast<const uintptr_t*>(words),
              ((page_end < range.end ? page_end : range.end) - start) / kWord);
      start = page_end;
    }
  }

  // Its copy of a page, which is no root.
  Range own_range() const { return copy_.range(); }

 private:
  static constexpr size_t kBatch = 256;
  static constexpr size_t kRememberedPages = 4096;

  bool was_touched(uintptr_t address);

  const uintptr_t page_;
  const Pages<char> copy_;
  const Pages<uintptr_t> readable_;  // Numbers of pages that have been probed, by their low bits.
  long page_map_;
  long memory_file_ = -1;  // Only while other threads may run.
  uintptr_t copied_page_ = 0;
  uintptr_t first_in_batch_ = UINTPTR_MAX / 2;
  uint64_t batch_[kBatch];  // Entries of /proc/self/pagemap.
};

}  // namespace ticktree::heap
