// Sorts in place with no allocation, which libc's qsort does not promise.
#pragma once

#include <stddef.h>

namespace ticktree::heap {

template <typename T, typename Key>
void sort_by(T* items, size_t count, Key key) {
  const auto sink = [&](size_t at, size_t end, const T item) {
    for (size_t child; (child = 2 * at + 1) < end; at = child) {
      child += child + 1 < end && key(items[child]) < key(items[child + 1]);
      if (key(items[child]) <= key(item)) break;
      items[at] = items[child];
    }
    items[at] = item;
  };
  for (size_t at = count / 2; at--;) sink(at, count, items[at]);
  for (size_t end = count; end-- > 1;) {
    const T last = items[end];
    items[end] = items[0];
    sink(0, end, last);
  }
}

}  // namespace ticktree::heap
