// Sorts by an address, in place and in linear time. libc's qsort may allocate, and with millions of
// blocks a comparison sort would be most of the leak scan.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace ticktree::heap {

// A radix sort from the highest bits in which the keys differ. It needs under 8 KiB of stack, since
// the thread that exits may have a small one.
template <typename T, typename Key>
void sort_by(T* items, size_t count, const Key& key) {
  constexpr unsigned kBits = 6;
  constexpr size_t kBuckets = size_t{1} << kBits;
  constexpr size_t kFewEnoughToInsert = 24;
  if (count <= kFewEnoughToInsert) {
    for (size_t sorted = 1; sorted < count; ++sorted) {
      const T item = items[sorted];
      size_t at = sorted;
      for (; at && key(items[at - 1]) > key(item); --at) items[at] = items[at - 1];
      items[at] = item;
    }
    return;
  }
  uint64_t differing = 0;
  for (size_t i = 1; i < count; ++i) differing |= key(items[i]) ^ key(items[0]);
  if (!differing) return;
  const auto width = static_cast<unsigned>(64 - __builtin_clzll(differing));
  const unsigned shift = width > kBits ? width - kBits : 0;
  const auto bucket_of = [&](const T& item) { return key(item) >> shift & (kBuckets - 1); };

  uint32_t ends[kBuckets] = {};
  uint32_t unsorted[kBuckets];
  for (size_t i = 0; i < count; ++i) ++ends[bucket_of(items[i])];
  for (uint32_t bucket = 0, sum = 0; bucket < kBuckets; ++bucket) {
    unsorted[bucket] = sum;
    ends[bucket] = sum += ends[bucket];
  }
  for (size_t bucket = 0; bucket < kBuckets; ++bucket) {
    while (unsorted[bucket] < ends[bucket]) {
      const T item = items[unsorted[bucket]];
      T& from = items[unsorted[bucket]];
      T& to = items[unsorted[bucket_of(item)]++];
      from = to;
      to = item;
    }
  }
  for (size_t bucket = 0, start = 0; bucket < kBuckets; start = ends[bucket++])
    sort_by(items + start, ends[bucket] - start, key);
}

}  // namespace ticktree::heap
