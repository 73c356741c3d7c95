// The distribution of one function's call durations. Count, minimum, mean and maximum are exact;
// percentiles are within about 4%.
#pragma once

#include <cstdint>
#include <vector>

namespace ticktree::callgraph {

using Nanoseconds = std::int64_t;

class Durations {
 public:
  struct Bucket {
    Nanoseconds duration;  // Typical of the calls in it.
    std::uint64_t count;
  };

  // Adds calls whose buckets come in ascending order.
  void add(const std::vector<Bucket>& buckets, Nanoseconds min, Nanoseconds max, double sum_ns);

  void add(Nanoseconds duration);

  std::uint64_t count() const { return count_; }
  Nanoseconds min() const { return min_; }
  Nanoseconds max() const { return max_; }
  Nanoseconds mean() const;
  double total_ns() const { return sum_ns_; }
  std::uint64_t count_over(Nanoseconds duration) const;  // By the buckets.
  // The shortest duration that this fraction of the calls do not exceed.
  Nanoseconds percentile(double fraction) const;
  const std::vector<Bucket>& buckets() const { return buckets_; }

 private:
  std::vector<Bucket> buckets_;
  std::uint64_t count_ = 0;
  Nanoseconds min_ = 0;
  Nanoseconds max_ = 0;
  double sum_ns_ = 0;
};

}  // namespace ticktree::callgraph
