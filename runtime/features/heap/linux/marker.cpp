#include "runtime/features/heap/linux/marker.h"

#include "runtime/features/heap/sort.h"

namespace ticktree::heap {
namespace {

constexpr uintptr_t kWord = sizeof(uintptr_t);

uintptr_t end_of(const LiveBlock& block) { return block.address + (block.size ? block.size : 1); }

}  // namespace

Marker::Marker(SafeMemory& memory)
    : memory_(memory),
      capacity_(live_block_limit()),
      blocks_(capacity_),
      states_(capacity_),
      pending_(capacity_),
      is_ready_(memory.is_ready() && blocks_.get() && states_.get() && pending_.get() &&
                capacity_ <= UINT32_MAX) {
  if (!is_ready_) return;
  const size_t listed = copy_live_blocks(blocks_.get(), capacity_);
  sort_by(blocks_.get(), listed, [](const LiveBlock& block) { return block.address; });
  for (size_t i = 0; i < listed; ++i) {
    LiveBlock block = blocks_[i];
    // A block that overlaps another, or whose memory has gone, was freed where we could not see it.
    if ((size_ && block.address < end_of(blocks_[size_ - 1])) || !memory_.at(block.address))
      continue;
    // `new T[0]` of a type with a destructor returns the end of a block that holds only the count.
    if (block.size == kWord && !memory_.word_at(block.address) &&
        (i + 1 == listed || blocks_[i + 1].address > block.address + kWord))
      ++block.size;
    blocks_[size_++] = block;
  }
}

size_t Marker::first_ending_after(uintptr_t address) {
  // Blocks mostly point to those that were allocated with them.
  constexpr size_t kNear = 8;
  size_t low = last_found_ > kNear ? last_found_ - kNear : 0;
  size_t high = last_found_ + kNear < size_ ? last_found_ + kNear : size_;
  if (low && end_of(blocks_[low - 1]) > address) low = 0;
  if (high < size_ && end_of(blocks_[high]) <= address) high = size_;
  while (low < high) {
    const size_t middle = (low + high) / 2;
    if (end_of(blocks_[middle]) > address) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return last_found_ = low;
}

void Marker::follow(uintptr_t pointer) {
  const size_t index = first_ending_after(pointer);
  if (index == size_ || blocks_[index].address > pointer) return;
  if (skips_chunk_headers && pointer != blocks_[index].address && pointer % (2 * kWord) == 0 &&
      pointer + kWord >= end_of(blocks_[index]))
    return;
  if (states_[index] != kLost || index == leader_) return;
  states_[index] = leader_ == SIZE_MAX ? kReachable : kLostIndirectly;
  pending_[pending_size_++] = static_cast<uint32_t>(index);
}

void Marker::scan(Range range) {
  if (!size_ || range.start >= range.end) return;
  const Range heap = {blocks_[0].address, end_of(blocks_[size_ - 1])};
  memory_.for_each_piece(range, [&](const volatile uintptr_t* words, size_t count) {
    for (size_t i = 0; i < count; ++i) {
      if (const uintptr_t word = words[i]; heap.holds(word)) follow(word);
    }
  });
}

void Marker::add_root(Range range) {
  for (size_t index = first_ending_after(range.start);
       index < size_ && blocks_[index].address < range.end; ++index) {
    scan({range.start, blocks_[index].address});
    range.start = blocks_[index].address + blocks_[index].size;
  }
  scan(range);
}

void Marker::spread() {
  while (pending_size_) {
    const LiveBlock& next = blocks_[pending_[--pending_size_]];
    scan({next.address, next.address + next.size});
  }
}

void Marker::finish() {
  spread();
  for (size_t index = 0; index < size_; ++index) {
    if (states_[index] != kLost) continue;
    leader_ = pending_[pending_size_++] = static_cast<uint32_t>(index);
    spread();
  }
}

}  // namespace ticktree::heap
