// One function's calls along the run, in bounded memory. If there are too many to keep one by one,
// the slowest still are, and the rest are grouped with their neighbours in time.
#pragma once

#include <optional>
#include <vector>

#include "callgraph/replay/timeline.h"

namespace ticktree::callgraph {

// One call, or the slowest of a group.
struct SeriesPoint {
  Nanoseconds duration_ns = 0;
  Nanoseconds begin_ns = 0;
  Nanoseconds end_ns = 0;
  std::uint32_t thread = 0;  // As the caller numbers them.
  std::uint64_t calls = 1;
  Nanoseconds fastest_ns = 0;

  // Nothing for a stretch of a call that ends elsewhere, or whose beginning is not known.
  static std::optional<SeriesPoint> of(const Call& left, std::uint32_t thread);
};

class CallSeries {
 public:
  // Groups divide the time from `begin` to `end`.
  CallSeries(Nanoseconds begin, Nanoseconds end, std::size_t most_points);

  void add(const SeriesPoint& call);
  void add(const CallSeries& other);  // Of the same span.

  std::vector<SeriesPoint> points() const;  // By time.

 private:
  void start_grouping();
  void add_to_group(const SeriesPoint& point);

  Nanoseconds begin_;
  std::size_t most_points_;
  double groups_per_ns_;
  std::vector<SeriesPoint> slowest_;  // Once there are groups, a heap with its fastest on top.
  std::vector<SeriesPoint> groups_;
};

}  // namespace ticktree::callgraph
