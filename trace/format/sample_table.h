// One stream's samples, summed by where they fell. A part of tree_builder.h.
#pragma once

#include "trace/format/array.h"
#include "trace/format/event_types.h"

namespace ticktree::format {

struct SampleTotals {
  uint32_t node;  // Of the nearest recorded frame.
  uint32_t stack;
  uint32_t place;
  uint64_t count;
  uint64_t ns;
  uint64_t squared_us;  // The sum of the squared weights, which is the variance of their sum.
  uint64_t events;

  static SampleTotals of(uint32_t node, const event::Sample& sample) {
    const uint64_t us = sample.ns / 1000;
    return {node, sample.stack, sample.place, sample.ns != 0, sample.ns, us * us, sample.events};
  }
};

template <typename Memory>
class SampleTable {
 public:
  // Past `limit` rows, new ones lose their stack, and at twice that their place. False if memory
  // ran out.
  [[nodiscard]] bool add(SampleTotals more, size_t limit) {
    if (2 * rows_.size() >= index_.size() && !grow_index()) return false;
    if (!entry_for(more) && rows_.size() >= limit) more.stack = kCutStack;
    if (!entry_for(more) && rows_.size() >= 2 * limit) more.place = kNoPlace;
    uint32_t& entry = entry_for(more);
    if (!entry) {
      if (!rows_.push(more)) return false;
      entry = static_cast<uint32_t>(rows_.size());
      return true;
    }
    SampleTotals& row = rows_[entry - 1];
    row.count += more.count;
    row.ns += more.ns;
    row.squared_us += more.squared_us;
    row.events += more.events;
    return true;
  }

  void subtract(const SampleTotals& old) {
    const uint32_t entry = index_.size() ? entry_for(old) : 0;
    if (!entry || rows_[entry - 1].count < old.count) return;
    SampleTotals& row = rows_[entry - 1];
    row.count -= old.count;
    row.ns -= old.ns;
    row.squared_us -= old.squared_us;
    row.events -= old.events;
  }

  // Drops the empty rows, and gives the others' nodes their new numbers. Nothing can be added
  // after.
  void renumber(const uint32_t* nodes) {
    size_t kept = 0;
    for (const SampleTotals& row : rows_) {
      if (!row.ns && !row.events) continue;
      rows_[kept] = row;
      rows_[kept++].node = nodes[row.node];
    }
    rows_.shrink_to(kept);
  }

  const Array<SampleTotals, Memory>& rows() const { return rows_; }

  void release() {
    rows_.release();
    index_.release();
  }

  // Of the whole stream.
  uint64_t cpu_ns = 0;
  uint64_t preempted_ns = 0;

 private:
  uint32_t& entry_for(const SampleTotals& key) const {
    constexpr uint64_t kOdd = 0x9E3779B97F4A7C15;
    const uint64_t hash = ((uint64_t{key.node} << 32 | key.stack) * kOdd + key.place) * kOdd;
    for (size_t at = static_cast<size_t>(hash >> 32);; ++at) {
      uint32_t& entry = index_[at & (index_.size() - 1)];
      if (!entry) return entry;
      const SampleTotals& row = rows_[entry - 1];
      if (row.node == key.node && row.stack == key.stack && row.place == key.place) return entry;
    }
  }

  bool grow_index() {
    Array<uint32_t, Memory> larger;
    if (!larger.grow_to(index_.size() ? 2 * index_.size() : 64)) return false;
    index_.release();
    index_ = larger;
    for (uint32_t i = 0; i < rows_.size(); ++i) entry_for(rows_[i]) = i + 1;
    return true;
  }

  Array<SampleTotals, Memory> rows_;
  Array<uint32_t, Memory> index_;  // Open addressing: 1 + a row.
};

}  // namespace ticktree::format
