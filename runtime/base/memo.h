// Answers that are read without a lock and written under one. A table that has been
// outgrown stays readable, and a miss only costs its reader the protected path.
#pragma once

#include "runtime/os/os.h"

namespace ticktree::runtime {

// Folds `value` into a running key. No order of values is as good as another.
TICKTREE_ALWAYS_INLINE uint64_t mix(uint64_t key, uint64_t value) {
  key = (key ^ value) * 0x9E3779B97F4A7C15;
  return key ^ key >> 29;
}

template <typename Value>
class Memo {
 public:
  TICKTREE_ALWAYS_INLINE const Value* find(uint64_t key) const {
    const uintptr_t table = arch::load(table_);
    if (!table) return nullptr;
    const Entry& entry = probe(table, key);
    return key && arch::load(entry.key) == key ? &entry.value : nullptr;
  }

  // Does nothing if memory ran out.
  void put(uint64_t key, const Value& value) {
    if (!key || ((!table_ || 2 * used_ >= size_of(table_)) && !grow())) return;
    Entry& entry = probe(table_, key);
    used_ += !entry.key;
    entry.value = value;
    arch::store(entry.key, key);
  }

  // Keeps its memory.
  void clear() {
    for (size_t i = 0; used_ && i < size_of(table_); ++i) arch::store(entries_of(table_)[i].key, 0);
    used_ = 0;
  }

 private:
  struct Entry {
    uint64_t key;
    Value value;
  };

  // A table is its address, with the hash's shift in the low six bits.
  static Entry* entries_of(uintptr_t table) {
    return reinterpret_cast<Entry*>(table & ~uintptr_t{63});
  }
  static size_t size_of(uintptr_t table) { return size_t{1} << (64 - (table & 63)); }

  static TICKTREE_ALWAYS_INLINE Entry& probe(uintptr_t table, uint64_t key) {
    for (auto at = static_cast<size_t>(key * 0x9E3779B97F4A7C15 >> (table & 63));;
         at = (at + 1) & (size_of(table) - 1)) {
      Entry& entry = entries_of(table)[at];
      const uint64_t found = arch::load(entry.key);
      if (found == key || !found) return entry;
    }
  }

  bool grow() {
    const uintptr_t shift = table_ ? (table_ & 63) - 1 : 64 - 10;
    const auto memory =
        reinterpret_cast<uintptr_t>(os::Memory::allocate_for_good(size_of(shift) * sizeof(Entry)));
    if (!memory) return false;
    for (size_t i = 0; table_ && i < size_of(table_); ++i) {
      const Entry& entry = entries_of(table_)[i];
      if (entry.key) probe(memory | shift, entry.key) = entry;
    }
    arch::store(table_, memory | shift);
    return true;
  }

  uintptr_t table_ = 0;
  size_t used_ = 0;
};

}  // namespace ticktree::runtime
