// What the heap library asks of the operating system, besides the allocator itself.
#pragma once

#include <stddef.h>

#include "runtime/arch/arch.h"

namespace ticktree::heap {

size_t page_bytes();

// Zeroed, or null.
void* map_pages(size_t bytes);
void unmap_pages(void* pages, size_t bytes);
// The same, and zero again in a forked child.
void* map_uninherited_pages(size_t bytes);

// `place`, which the first caller fills with so many zeroed items. Null if memory ran out.
template <typename T>
T* map_once(T*& place, size_t count) {
  if (T* const known = arch::load(place)) return known;
  T* const items = static_cast<T*>(map_pages(count * sizeof(T)));
  if (items && !arch::compare_exchange(place, static_cast<T*>(nullptr), items))
    unmap_pages(items, count * sizeof(T));
  return arch::load(place);
}

void wait_a_little(unsigned attempt);

struct Range {
  uintptr_t start;
  uintptr_t end;

  bool holds(uintptr_t address) const { return address >= start && address < end; }
};

// A fixed number of zeroed items, for as long as this lives.
template <typename T>
class Pages {
 public:
  explicit Pages(size_t count)
      : bytes_((count + 1) * sizeof(T)), items_(static_cast<T*>(map_pages(bytes_))) {}
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages() {
    if (items_) unmap_pages(items_, bytes_);
  }

  T* get() const { return items_; }
  T& operator[](size_t index) const { return items_[index]; }
  Range range() const {
    return {reinterpret_cast<uintptr_t>(items_), reinterpret_cast<uintptr_t>(items_) + bytes_};
  }

 private:
  size_t bytes_;
  T* items_;
};

}  // namespace ticktree::heap
