// Histograms of call durations: 16 buckets to a doubling, so a percentile is within about 3%.
#pragma once

#include "trace/format/array.h"
#include "trace/format/inlining.h"

namespace ticktree::format {

constexpr uint32_t kBucketsPerOctave = 16;
constexpr uint32_t kOctaves = 46;
constexpr uint32_t kBuckets = kOctaves * kBucketsPerOctave;
constexpr uint64_t kLongestBucketed = (uint64_t{1} << (kOctaves + 3)) - 1;

constexpr uint32_t bucket_of(uint64_t duration) {
  if (duration > kLongestBucketed) duration = kLongestBucketed;
#ifdef __GNUC__
  const auto shift = static_cast<uint32_t>(59 - __builtin_clzll(duration | kBucketsPerOctave));
#else
  uint32_t shift = 0;
  while (duration >> shift >= 2 * kBucketsPerOctave) ++shift;
#endif
  return shift * kBucketsPerOctave + static_cast<uint32_t>(duration >> shift);
}

// Nearly every call is short, and finding the top bit is slow on some processors.
constexpr uint32_t kShortDurations = 8192;
constexpr uint32_t kShortOctaves = bucket_of(kShortDurations) / kBucketsPerOctave;
struct ShortBuckets {
  constexpr ShortBuckets() {
    for (uint32_t i = 0; i < kShortDurations; ++i) of[i] = static_cast<uint8_t>(bucket_of(i));
  }
  uint8_t of[kShortDurations] = {};
};
constexpr ShortBuckets kShortBuckets;

// The shortest duration in the bucket.
constexpr uint64_t bucket_start(uint32_t bucket) {
  if (bucket < kBucketsPerOctave) return bucket;
  return uint64_t{kBucketsPerOctave + bucket % kBucketsPerOctave}
         << (bucket / kBucketsPerOctave - 1);
}

// Many functions' histograms. Each takes room only for the octaves that it has seen, until it is
// *busy*: its short octaves then lie in a row, and most calls take one comparison to add.
template <typename Memory>
class DurationTable {
 public:
  struct Row {
    uint64_t min;
    // So many durations from `min` on are short, and not above `max`; 0 until busy.
    uint64_t usual;
    uint64_t sum;
    uint64_t* short_counts;  // Into `counts_`; null until busy.
    uint64_t max;
    uint32_t key;
    uint32_t slow_adds;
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

  TICKTREE_HOT_INLINE void add(Row& row, uint64_t duration) {
    if (duration - row.min >= row.usual) [[unlikely]]
      return add_slowly(row, duration);
    row.sum += duration;
    ++row.short_counts[kShortBuckets.of[duration]];
  }

  void widen(uint32_t index, uint64_t min, uint64_t max, uint64_t sum) {
    widen(rows_[index], min, max, sum);
  }
  void add_to_bucket(uint32_t index, uint32_t bucket, uint64_t count) {
    add_to_bucket(rows_[index], bucket, count);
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
    row.usual = 0;
  }

  const Array<Row, Memory>& rows() const { return rows_; }

  void release() {
    rows_.release();
    counts_.release();
  }

 private:
  static constexpr uint32_t kBusyAfter = 128;

  TICKTREE_OUT_OF_LINE void add_slowly(Row& row, uint64_t duration) {
    add_to_bucket(row, bucket_of(duration), 1);
    if (!row.short_counts && ++row.slow_adds == kBusyAfter) make_busy(row);
    widen(row, duration, duration, duration);
  }

  static void widen(Row& row, uint64_t min, uint64_t max, uint64_t sum) {
    row.sum += sum;
    if (min < row.min) row.min = min;
    if (max > row.max) row.max = max;
    const uint64_t end = row.max < kShortDurations ? row.max + 1 : kShortDurations;
    row.usual = row.short_counts && row.min < end ? end - row.min : 0;
  }

  void add_to_bucket(Row& row, uint32_t bucket, uint64_t count) {
    uint32_t& octave = row.octaves[bucket / kBucketsPerOctave];
    if (!octave) octave = add_octaves(1);
    counts_[octave + bucket % kBucketsPerOctave] += count;
  }

  TICKTREE_RARE void make_busy(Row& row) {
    uint32_t to = add_octaves(kShortOctaves);
    if (!to) return;
    row.short_counts = &counts_[to];
    for (uint32_t octave = 0; octave < kShortOctaves; ++octave, to += kBucketsPerOctave) {
      const uint32_t from = row.octaves[octave];
      for (uint32_t i = 0; from && i < kBucketsPerOctave; ++i) counts_[to + i] = counts_[from + i];
      row.octaves[octave] = to;
    }
  }

  // The offset of the first, or 0 if memory ran out.
  TICKTREE_RARE uint32_t add_octaves(uint32_t count) {
    const size_t offset = counts_.size();
    const auto old_place = reinterpret_cast<uintptr_t>(counts_.begin());
    if (!counts_.grow_to(offset + count * kBucketsPerOctave)) return 0;
    if (reinterpret_cast<uintptr_t>(counts_.begin()) != old_place) {
      for (Row& row : rows_) {
        if (row.short_counts) row.short_counts = &counts_[row.octaves[0]];
      }
    }
    return static_cast<uint32_t>(offset);
  }

  Array<Row, Memory> rows_;
  Array<uint64_t, Memory> counts_;
};

}  // namespace ticktree::format
