// Unwinding is slow because each load waits for the one before. A walk from the same place that
// would read the same words has the same result, and those words can be checked all at once.
//
// Threads and signal handlers share the entries, under a version that is odd during a write.
#pragma once

#include "runtime/arch/arch.h"

namespace ticktree::runtime {

// What one walk depended on.
struct Walk {
  static constexpr uint32_t kMostWords = 32;

  uintptr_t pc;
  uintptr_t sp;
  uintptr_t fp;   // 0 if it did not matter.
  uintptr_t end;  // The CFA of the top recorded frame, plus the limit of frames.
  uint32_t site;
  uint32_t size;  // Past kMostWords, the walk cannot be kept.
  struct {
    uintptr_t offset;  // From `sp`.
    uintptr_t value;
  } words[kMostWords];

  TICKTREE_ALWAYS_INLINE void depend_on(uintptr_t address) {
    if (size < kMostWords) words[size] = {address - sp, *reinterpret_cast<uintptr_t*>(address)};
    ++size;
  }
  void forget() { size = kMostWords + 1; }
};

class RecentWalks {
 public:
  // The site, or 0. `span` bytes from the stack pointer up can be read.
  TICKTREE_ALWAYS_INLINE uint32_t find(const arch::Registers& at, uintptr_t end, uintptr_t span) {
    const Entry* const pair = pair_for(at.pc, at.sp);
    const uint32_t site = check(pair[0], at, end, span);
    return site ? site : check(pair[1], at, end, span);
  }

  void keep(const Walk& walk) {
    if (walk.size > Walk::kMostWords) return;
    Entry* const pair = pair_for(walk.pc, walk.sp);
    Entry& entry = pair[arch::load(pair[1].version) < arch::load(pair[0].version)];
    uint64_t version = arch::load(entry.version);
    if (version % 2 || !arch::compare_exchange(entry.version, version, version + 1)) return;
    arch::copy_bytes(&entry.walk, &walk, offsetof(Walk, words) + walk.size * sizeof *walk.words);
    arch::store(entry.version, version + 2);
  }

  void clear() {
    for (auto& pair : entries_) {
      for (Entry& entry : pair) {
        if (entry.version) arch::store(entry.walk.pc, 0);
      }
    }
  }

 private:
  static constexpr unsigned kPairBits = 9;

  struct alignas(64) Entry {
    uint64_t version;
    Walk walk;
  };
  static_assert(sizeof(Entry) / 64 % 2, "or the entries would share a few sets of the cache");

  TICKTREE_ALWAYS_INLINE Entry* pair_for(uintptr_t pc, uintptr_t sp) {
    return entries_[(uint64_t{pc} + sp * 4099) * 0x9E3779B97F4A7C15 >> (64 - kPairBits)];
  }

  static TICKTREE_ALWAYS_INLINE uint32_t check(const Entry& entry, const arch::Registers& at,
                                               uintptr_t end, uintptr_t span) {
    const uint64_t version = arch::load(entry.version);
    const Walk& walk = entry.walk;
    if (version % 2 || walk.pc != at.pc || walk.sp != at.sp || walk.end != end ||
        (walk.fp && walk.fp != at.fp))
      return 0;
    const uint32_t size = arch::load(walk.size);
    for (uint32_t i = 0; i < size && i < Walk::kMostWords; ++i) {
      const uintptr_t offset = arch::load(walk.words[i].offset);
      if (offset >= span ||
          *reinterpret_cast<const uintptr_t*>(at.sp + offset) != arch::load(walk.words[i].value))
        return 0;
    }
    const uint32_t site = arch::load(walk.site);
    return arch::load(entry.version) == version ? site : 0;
  }

  Entry entries_[size_t{1} << kPairBits][2];
};

}  // namespace ticktree::runtime
