#include "callgraph/model/durations.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace ticktree::callgraph {
namespace {

// Keeps seven bits, so that buckets from clocks of different rates merge and stay few.
Nanoseconds rounded(Nanoseconds duration) {
  const int dropped = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(duration))) - 7;
  return dropped > 0 ? (duration >> dropped << dropped) + (Nanoseconds{1} << (dropped - 1))
                     : duration;
}

}  // namespace

void Durations::add(const std::vector<Bucket>& buckets, Nanoseconds min, Nanoseconds max,
                    double sum_ns) {
  if (buckets.empty()) return;
  min_ = count_ ? std::min(min_, min) : min;
  max_ = std::max({max_, max, min_});
  sum_ns_ += sum_ns;

  std::vector<Bucket> merged;
  merged.reserve(buckets_.size() + buckets.size());
  auto old = buckets_.begin();
  for (const Bucket& bucket : buckets) {
    const Nanoseconds duration = rounded(bucket.duration);
    for (; old != buckets_.end() && old->duration <= duration; ++old) merged.push_back(*old);
    if (merged.empty() || merged.back().duration != duration) merged.push_back({duration, 0});
    merged.back().count += bucket.count;
    count_ += bucket.count;
  }
  merged.insert(merged.end(), old, buckets_.end());
  buckets_ = std::move(merged);
}

void Durations::add(Nanoseconds duration) {
  min_ = count_++ ? std::min(min_, duration) : duration;
  max_ = std::max(max_, duration);
  sum_ns_ += static_cast<double>(duration);
  const Nanoseconds typical = rounded(duration);
  auto bucket = std::ranges::lower_bound(buckets_, typical, {}, &Bucket::duration);
  if (bucket == buckets_.end() || bucket->duration != typical)
    bucket = buckets_.insert(bucket, {typical, 0});
  ++bucket->count;
}

std::uint64_t Durations::count_over(Nanoseconds duration) const {
  std::uint64_t count = 0;
  for (const Bucket& bucket : buckets_)
    count += std::clamp(bucket.duration, min_, max_) > duration ? bucket.count : 0;
  return count;
}

Nanoseconds Durations::mean() const {
  if (!count_) return 0;
  return std::llround(std::clamp(sum_ns_ / static_cast<double>(count_), static_cast<double>(min_),
                                 static_cast<double>(max_)));
}

Nanoseconds Durations::percentile(double fraction) const {
  const double rank = std::ceil(fraction * static_cast<double>(count_));
  if (rank >= static_cast<double>(count_)) return max_;
  if (rank <= 1) return min_;
  double seen = 0;
  for (const Bucket& bucket : buckets_) {
    seen += static_cast<double>(bucket.count);
    if (seen >= rank) return std::clamp(bucket.duration, min_, max_);
  }
  return max_;
}

}  // namespace ticktree::callgraph
