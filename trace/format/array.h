// A growable array of plain data for code that both the runtime and the readers run.
//
// `Memory::allocate(bytes)` returns zeroed memory or null; `Memory::release(block, bytes)` takes it
// back. Elements start as zeros. There is no destructor, so that the runtime can keep one in a
// static that outlives `exit`: the owner calls `release`.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace ticktree::format {

template <typename T, typename Memory>
class Array {
 public:
  [[nodiscard]] bool reserve(size_t count) {
    if (count <= capacity_) return true;
    const size_t capacity = count < 2 * capacity_ ? 2 * capacity_ : count < 64 ? 64 : count;
    T* const items = static_cast<T*>(Memory::allocate(capacity * sizeof(T)));
    if (!items) return false;
    for (size_t i = 0; i < size_; ++i) items[i] = items_[i];
    T* const old_items = items_;
    items_ = items;
    if (old_items) Memory::release(old_items, capacity_ * sizeof(T));
    capacity_ = capacity;
    return true;
  }

  [[nodiscard]] bool grow_to(size_t count) {
    if (!reserve(count)) return false;
    if (count > size_) size_ = count;
    return true;
  }

  [[nodiscard]] bool push(const T& item) {
    if (!reserve(size_ + 1)) return false;
    items_[size_] = item;
    ++size_;
    return true;
  }

  // Does not clear what it drops, so a later `grow_to` gives the old elements and not zeros.
  void shrink_to(size_t count) { size_ = count; }

  void release() {
    if (items_) Memory::release(items_, capacity_ * sizeof(T));
    *this = {};
  }

  T& operator[](size_t index) const { return items_[index]; }
  T* begin() const { return items_; }
  T* end() const { return items_ + size_; }
  size_t size() const { return size_; }

 private:
  T* items_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace ticktree::format
