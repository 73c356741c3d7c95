#include "runtime/features/heap/marker.h"

#include "runtime/features/heap/sort.h"

namespace ticktree::heap {
namespace {

constexpr uintptr_t kWord = sizeof(uintptr_t);

uintptr_t end_of(const LiveBlock& block) { return block.address + (block.size ? block.size : 1); }

// `new T[0]` of a type with a destructor returns the end of a block that holds only the count.
bool is_empty_array(const LiveBlock& block, uintptr_t pointer) {
  return block.size == kWord && pointer == block.address + kWord &&
         !*reinterpret_cast<const uintptr_t*>(block.address);
}

}  // namespace

Marker::Marker(Reader read)
    : read_(read),
      blocks_(live_block_limit()),
      states_(live_block_limit()),
      pending_(live_block_limit()) {
  if (!has_memory()) return;
  const size_t listed = copy_live_blocks(blocks_.get());
  sort_by(blocks_.get(), listed, [](const LiveBlock& block) { return block.address; });
  for (size_t i = 0; i < listed; ++i) {
    if (!size_ || blocks_[i].address >= end_of(blocks_[size_ - 1])) blocks_[size_++] = blocks_[i];
  }
}

size_t Marker::first_ending_after(uintptr_t address) const {
  size_t low = 0;
  for (size_t high = size_; low < high;) {
    const size_t middle = (low + high) / 2;
    if (end_of(blocks_[middle]) > address) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

void Marker::scan(uintptr_t start, uintptr_t end) {
  if (!size_) return;
  const uintptr_t lowest = blocks_[0].address;
  const uintptr_t span = end_of(blocks_[size_ - 1]) - lowest;
  for (uintptr_t at = (start + kWord - 1) & ~(kWord - 1); at + kWord <= end; at += kWord) {
    const uintptr_t pointer = *reinterpret_cast<const volatile uintptr_t*>(at);
    if (pointer - lowest > span) continue;
    size_t index = first_ending_after(pointer);
    if (index == size_ || blocks_[index].address > pointer) {
      if (!index || !is_empty_array(blocks_[--index], pointer)) continue;
    } else if (skips_chunk_headers && pointer != blocks_[index].address &&
               pointer % (2 * kWord) == 0 && pointer + kWord >= end_of(blocks_[index])) {
      continue;
    }
    if (states_[index] != kLost || index == leader_) continue;
    states_[index] = leader_ == SIZE_MAX ? kReachable : kLostIndirectly;
    pending_[pending_size_++] = index;
  }
}

void Marker::spread() {
  while (pending_size_) {
    const LiveBlock& next = blocks_[pending_[--pending_size_]];
    read_(*this, next.address, next.address + next.size);
  }
}

void Marker::finish() {
  spread();
  for (size_t index = 0; index < size_; ++index) {
    if (states_[index] != kLost) continue;
    leader_ = pending_[pending_size_++] = index;
    spread();
  }
}

}  // namespace ticktree::heap
