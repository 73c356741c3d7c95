// Reads through the program's pointers, which may be null, dangling or wild, and never faults.
//
// The thread's live stack and the loaded files' data cannot go away, and are read in place. The
// rest takes a system call, whose time is recorded as the runtime's.
#pragma once

#include "runtime/stream/event.h"

namespace ticktree::runtime {

struct AddressRange {
  uintptr_t start;
  uintptr_t end;
};

struct StableMemory {
  static constexpr uint32_t kMostRanges = 16;

  uint32_t is_watched;  // The program's calls of mprotect come through us. Else nothing is stable.
  uint32_t count;
  AddressRange closed;  // Around all that the program has ever made unreadable.
  AddressRange ranges[kMostRanges];
};
extern TICKTREE_HIDDEN StableMemory stable_memory;

// Adds the module that holds this code, if it can never be unloaded. Protected.
void learn_stable_memory(uintptr_t code);

// These two are each system's own. Anywhere.
size_t stable_heap_bytes(uintptr_t address);
// For bytes within one page: `address` itself, or `copy` once it holds them, or null.
const uint8_t* fetch_through_system(uintptr_t address, size_t size, uint8_t* copy);

// 8 if it has none.
TICKTREE_ALWAYS_INLINE size_t bytes_before_zero(uint64_t word) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  const uint64_t zeros = (word - kOnes) & ~word & kOnes << 7;
  if (!zeros) return 8;
#ifdef __GNUC__
  return static_cast<size_t>(__builtin_ctzll(zeros)) / 8;
#else
  size_t count = 0;
  while (!(zeros >> 8 * count & 0x80)) ++count;
  return count;
#endif
}

class HostMemory {
 public:
  // `sp` is the program's stack pointer.
  TICKTREE_ALWAYS_INLINE HostMemory(const Thread& thread, uintptr_t sp) {
    constexpr uintptr_t kAboveOutermostFrame = 16;
    // With guessed frames, what seems one stack may be several with gaps between them.
    if (is_in_order(&thread) && sp >= thread.low &&
        !process->counters[static_cast<size_t>(Diagnostic::kGuessedFrames)])
      stack_ = {sp, thread.stack->base > sp ? thread.stack->base - kAboveOutermostFrame : 0};
  }

  // Where some of the `size` bytes at `address` can be read, or null. Lowers `size` to their
  // number. `copy` has room for them all.
  TICKTREE_ALWAYS_INLINE const uint8_t* fetch(uintptr_t address, size_t& size, uint8_t* copy) {
    const size_t stable = stable_bytes(address);
    if (!stable) [[unlikely]]
      return fetch_slowly(address, size, copy);
    if (size > stable) size = stable;
    return reinterpret_cast<const uint8_t*>(address);
  }

  // A number of one to eight bytes. False if it cannot be read.
  bool load(uintptr_t address, size_t size, uint64_t& number);

  // These add one item. A C string ends at a zero, or after `size` bytes.
  void add_c_string(uintptr_t address, uint64_t size, format::PayloadWriter& out);
  void add_counted_text(uintptr_t address, uint64_t size, format::PayloadWriter& out);

  // `add_c_string` for the common case. False if it has added nothing.
  TICKTREE_ALWAYS_INLINE bool try_add_short_string(uintptr_t address,
                                                   format::PayloadWriter& out) const {
    constexpr size_t kShort = 64;
    const size_t stable = stable_bytes(address);
    if (out.text_room() < kShort) return false;
    uint8_t* const place = out.text_place();
    for (size_t done = 0; done < kShort && done + 8 <= stable; done += 8) {
      const auto word =
          format::load_unaligned<uint64_t>(reinterpret_cast<const uint8_t*>(address) + done);
      format::PayloadWriter::store(place + done, word);
      if (const size_t before = bytes_before_zero(word); before < 8) {
        out.end_text(done + before, false);
        return true;
      }
    }
    return false;
  }

  // After the last read, and before the thread's next event.
  TICKTREE_ALWAYS_INLINE void record_time_taken() const {
    if (slow_since_) [[unlikely]]
      record_system_time();
  }

 private:
  TICKTREE_ALWAYS_INLINE size_t stable_bytes(uintptr_t address) const {
    const StableMemory& known = stable_memory;
    if (!known.is_watched) return 0;
    size_t size = address >= stack_.start && address < stack_.end ? stack_.end - address : 0;
    for (uint32_t i = 0, count = arch::load(known.count); !size && i < count; ++i) {
      const AddressRange& range = known.ranges[i];
      if (address >= range.start && address < range.end) size = range.end - address;
    }
    if (!size) size = stable_heap_bytes(address);
    if (address >= arch::load(known.closed.end)) [[likely]]
      return size;
    const uintptr_t closed = arch::load(known.closed.start);
    return address >= closed ? 0 : closed - address < size ? closed - address : size;
  }

  const uint8_t* fetch_slowly(uintptr_t address, size_t& size, uint8_t* copy);
  void record_system_time() const;

  AddressRange stack_ = {};
  uint64_t slow_since_ = 0;
};

}  // namespace ticktree::runtime
