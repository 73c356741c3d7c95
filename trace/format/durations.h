// Histograms of call durations: 16 buckets to a doubling, so a percentile is within about 3%.
#pragma once

#include "trace/format/array.h"
#include "trace/format/inlining.h"

namespace ticktree::format {

constexpr uint32_t kBucketsPerOctave = 16;
constexpr uint32_t kOctaves = 46;
constexpr uint32_t kBuckets = kOctaves * kBucketsPerOctave;
constexpr uint64_t kLongestBucketed = (uint64_t{1} << (kOctaves + 3)) - 1;

constexpr uint32_t find_bucket(uint64_t duration) {
  if (duration > kLongestBucketed) duration = kLongestBucketed;
  uint32_t shift = 0;
  while (duration >> shift >= 2 * kBucketsPerOctave) ++shift;
  return shift * kBucketsPerOctave + static_cast<uint32_t>(duration >> shift);
}

// Nearly every call is short, and finding the top bit is slow on some processors.
struct ShortBuckets {
  constexpr ShortBuckets() {
    for (uint32_t i = 0; i < sizeof of; ++i) of[i] = static_cast<uint8_t>(find_bucket(i));
  }
  uint8_t of[2048] = {};
};
constexpr ShortBuckets kShortBuckets;

TICKTREE_HOT_INLINE uint32_t bucket_of(uint64_t duration) {
  if (duration < sizeof kShortBuckets.of) [[likely]]
    return kShortBuckets.of[duration];
  return find_bucket(duration);
}

// The shortest duration in the bucket.
constexpr uint64_t bucket_start(uint32_t bucket) {
  if (bucket < kBucketsPerOctave) return bucket;
  return uint64_t{kBucketsPerOctave + bucket % kBucketsPerOctave}
         << (bucket / kBucketsPerOctave - 1);
}

// Many functions' histograms. Each takes room only for the octaves that it has seen.
template <typename Memory>
class DurationTable {
 public:
  struct Row {
    uint64_t min;
    uint64_t max;
    uint64_t sum;
    uint32_t key;
    uint32_t octaves[kOctaves];  // Offsets into `counts_`; 0 for none.
  };

  // Row 0 is never read. It takes the calls that are not collected, and those that no row could be
  // allocated for, so that `add` needs no branch.
  [[nodiscard]] bool start() { return rows_.grow_to(1) && counts_.grow_to(kBucketsPerOctave); }

  uint32_t add_row(uint32_t key) {
    if (!rows_.grow_to(rows_.size() + 1)) return 0;
    rows_.end()[-1].min = ~uint64_t{0};
    rows_.end()[-1].key = key;
    return static_cast<uint32_t>(rows_.size() - 1);
  }

  TICKTREE_HOT_INLINE void add(uint32_t row, uint64_t duration) {
    widen(row, duration, duration, duration);
    add_to_bucket(row, bucket_of(duration), 1);
  }

  TICKTREE_HOT_INLINE void widen(uint32_t index, uint64_t min, uint64_t max, uint64_t sum) {
    Row& row = rows_[index];
    row.sum += sum;
    if (min < row.min) [[unlikely]]
      row.min = min;
    if (max > row.max) [[unlikely]]
      row.max = max;
  }

  TICKTREE_HOT_INLINE void add_to_bucket(uint32_t row, uint32_t bucket, uint64_t count) {
    uint32_t& octave = rows_[row].octaves[bucket / kBucketsPerOctave];
    if (!octave) [[unlikely]]
      octave = add_octave();
    counts_[octave + bucket % kBucketsPerOctave] += count;
  }

  template <typename Visit>
  void for_each_bucket(const Row& row, Visit visit) const {
    for (uint32_t octave = 0; octave < kOctaves; ++octave) {
      if (!row.octaves[octave]) continue;
      for (uint32_t i = 0; i < kBucketsPerOctave; ++i) {
        if (const uint64_t count = counts_[row.octaves[octave] + i])
          visit(octave * kBucketsPerOctave + i, count);
      }
    }
  }

  // Takes away an earlier state of the same row. Its extremes then hold to a bucket's width.
  void subtract(uint32_t index, const DurationTable& earlier, const Row& old) {
    Row& row = rows_[index];
    row.sum -= old.sum < row.sum ? old.sum : row.sum;
    earlier.for_each_bucket(old, [&](uint32_t bucket, uint64_t count) {
      const uint32_t octave = row.octaves[bucket / kBucketsPerOctave];
      uint64_t& left = counts_[octave + bucket % kBucketsPerOctave];
      left -= count < left ? count : left;
    });
    uint64_t min = ~uint64_t{0};
    uint64_t max = 0;
    for_each_bucket(row, [&](uint32_t bucket, uint64_t /*count*/) {
      if (bucket_start(bucket) < min) min = bucket_start(bucket);
      max = bucket_start(bucket + 1) - 1;
    });
    if (min > row.min) row.min = min;
    if (max < row.max) row.max = max;
  }

  const Array<Row, Memory>& rows() const { return rows_; }

  void release() {
    rows_.release();
    counts_.release();
  }

 private:
  TICKTREE_OUT_OF_LINE uint32_t add_octave() {
    const size_t offset = counts_.size();
    return counts_.grow_to(offset + kBucketsPerOctave) ? static_cast<uint32_t>(offset) : 0;
  }

  Array<Row, Memory> rows_;
  Array<uint64_t, Memory> counts_;
};

}  // namespace ticktree::format
