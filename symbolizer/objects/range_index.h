// Finds the address range that holds an address. Ranges may nest or overlap: the one that starts
// last wins. Add them all, call `sort`, then look up.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace ticktree::symbolizer {

struct Range {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

template <typename Value>
class RangeIndex {
 public:
  void add(Range range, Value value) { entries_.push_back({range, 0, value}); }

  void sort() {
    std::stable_sort(entries_.begin(), entries_.end(),
                     [](const Entry& a, const Entry& b) { return a.range.begin < b.range.begin; });
    std::uint64_t reach = 0;
    for (Entry& entry : entries_) entry.reach = reach = std::max(reach, entry.range.end);
  }

  const Value* find(std::uint64_t address) const {
    auto it = std::partition_point(entries_.begin(), entries_.end(), [&](const Entry& entry) {
      return entry.range.begin <= address;
    });
    while (it != entries_.begin() && (--it)->reach > address) {
      if (it->range.end > address) return &it->value;
    }
    return nullptr;
  }

 private:
  struct Entry {
    Range range;
    std::uint64_t reach;  // The highest end among this entry and those before it.
    Value value;
  };
  std::vector<Entry> entries_;
};

}  // namespace ticktree::symbolizer
