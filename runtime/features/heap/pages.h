// What the heap library asks of the operating system, besides the allocator itself.
#pragma once

#include <stddef.h>

namespace ticktree::heap {

// Zeroed, or null.
void* map_pages(size_t bytes);
void unmap_pages(void* pages, size_t bytes);
// The same, and zero again in a forked child.
void* map_uninherited_pages(size_t bytes);

void wait_a_little(unsigned attempt);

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
  size_t bytes() const { return bytes_; }

 private:
  size_t bytes_;
  T* items_;
};

}  // namespace ticktree::heap
