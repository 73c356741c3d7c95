// The runtime's lock and containers. All are valid as zeros and have no destructor, because hooks
// run before constructors and after destructors.
#pragma once

#include "runtime/os/os.h"
#include "trace/format/array.h"
#include "trace/format/checksum.h"

namespace ticktree::runtime {

template <typename T>
struct Array : format::Array<T, os::Memory> {
  // The rest may change their order.
  template <typename Predicate>
  void remove_if(Predicate goes) {
    for (size_t i = this->size(); i--;) {
      if (!goes((*this)[i])) continue;
      (*this)[i] = this->end()[-1];
      this->shrink_to(this->size() - 1);
    }
  }
};

// Only ever held with signals blocked, and never by the hot path.
class Lock {
 public:
  explicit Lock(uint32_t& word) : word_(word) {
    for (unsigned spins = 0; spins < 200; ++spins) {
      if (!arch::load(word_) && arch::compare_exchange(word_, 0U, kHeld)) return;
    }
    // Hundreds of threads that polled would keep the holder from running.
    while (arch::exchange(word_, kAwaited) && !os::others_were_killed())
      os::wait_while(word_, kAwaited);
  }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() {
    if (arch::exchange(word_, 0) == kAwaited) os::wake_one(word_);
  }

 private:
  static constexpr uint32_t kHeld = 1;
  static constexpr uint32_t kAwaited = 2;

  uint32_t& word_;
};

template <typename... Values>
uint64_t hash_of(Values... values) {
  const uint64_t words[] = {static_cast<uint64_t>(values)...};
  return format::checksum(words, sizeof words);
}

// From a well-mixed 64-bit key. A new value is zero; none is removed but by `clear`.
template <typename Value>
class Map {
 public:
  // Null if memory ran out. Valid until the next call.
  Value* at(uint64_t key) {
    if (2 * used_ >= entries_.size() && !grow()) return nullptr;
    Entry& entry = probe(entries_, key | 1);
    used_ += !entry.key;
    entry.key = key | 1;
    return &entry.value;
  }

  // Adds nothing.
  const Value* find(uint64_t key) const {
    const Entry* const entry = entries_.size() ? &probe(entries_, key | 1) : nullptr;
    return entry && entry->key ? &entry->value : nullptr;
  }

  template <typename Visit>
  void for_each(Visit visit) {
    for (Entry& entry : entries_) {
      if (entry.key) visit(entry.value);
    }
  }

  void clear() {
    entries_.release();
    used_ = 0;
  }

 private:
  struct Entry {
    uint64_t key;
    Value value;
  };

  static Entry& probe(const Array<Entry>& entries, uint64_t key) {
    for (auto at = static_cast<size_t>(key >> 32);; ++at) {
      Entry& entry = entries[at & (entries.size() - 1)];
      if (!entry.key || entry.key == key) return entry;
    }
  }

  bool grow() {
    Array<Entry> larger;
    if (!larger.grow_to(entries_.size() ? 2 * entries_.size() : 256)) return false;
    for (const Entry& entry : entries_) {
      if (entry.key) probe(larger, entry.key) = entry;
    }
    Array<Entry> smaller = entries_;
    entries_ = larger;
    smaller.release();
    return true;
  }

  Array<Entry> entries_;
  size_t used_ = 0;
};

}  // namespace ticktree::runtime
