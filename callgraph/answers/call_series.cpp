#include "callgraph/answers/call_series.h"

#include <algorithm>

namespace ticktree::callgraph {
namespace {

constexpr std::size_t kMostGroups = 4096;  // Wider than a screen.

std::size_t groups_for(std::size_t points) { return std::min(points / 2, kMostGroups); }

}  // namespace

std::optional<SeriesPoint> SeriesPoint::of(const Call& left, std::uint32_t thread) {
  if (left.end == Call::End::kSuspended || !left.has_entry) return std::nullopt;
  const Nanoseconds duration = left.duration_ns + left.earlier_ns;
  return SeriesPoint{duration, left.begin_ns - left.earlier_ns, left.end_ns, thread, 1, duration};
}

CallSeries::CallSeries(Nanoseconds begin, Nanoseconds end, std::size_t most_points)
    : begin_(begin),
      most_points_(std::max<std::size_t>(most_points, 2)),
      groups_per_ns_(static_cast<double>(groups_for(most_points_)) /
                     static_cast<double>(std::max<Nanoseconds>(end - begin, 1))) {}

void CallSeries::start_grouping() {
  groups_.resize(groups_for(most_points_), {.calls = 0});
  std::ranges::make_heap(slowest_, std::greater(), &SeriesPoint::duration_ns);
}

void CallSeries::add_to_group(const SeriesPoint& point) {
  const double place = std::clamp(static_cast<double>(point.begin_ns - begin_) * groups_per_ns_,
                                  0.0, static_cast<double>(groups_.size() - 1));
  SeriesPoint& group = groups_[static_cast<std::size_t>(place)];
  const std::uint64_t calls = group.calls + point.calls;
  const Nanoseconds fastest =
      std::min(group.calls ? group.fastest_ns : INT64_MAX, point.fastest_ns);
  if (!group.calls || point.duration_ns > group.duration_ns) group = point;
  group.calls = calls;
  group.fastest_ns = fastest;
}

void CallSeries::add(const SeriesPoint& call) {
  if (groups_.empty() && slowest_.size() < most_points_) return slowest_.push_back(call);
  if (groups_.empty()) start_grouping();
  const std::size_t room = most_points_ - groups_.size();
  if (slowest_.size() >= room && call.duration_ns <= slowest_.front().duration_ns)
    return add_to_group(call);
  slowest_.push_back(call);
  std::ranges::push_heap(slowest_, std::greater(), &SeriesPoint::duration_ns);
  while (slowest_.size() > room) {
    std::ranges::pop_heap(slowest_, std::greater(), &SeriesPoint::duration_ns);
    add_to_group(slowest_.back());
    slowest_.pop_back();
  }
}

void CallSeries::add(const CallSeries& other) {
  if (groups_.empty() && !other.groups_.empty()) start_grouping();
  for (const SeriesPoint& call : other.slowest_) add(call);
  for (const SeriesPoint& group : other.groups_) {
    if (group.calls) add_to_group(group);
  }
}

std::vector<SeriesPoint> CallSeries::points() const {
  std::vector<SeriesPoint> all = slowest_;
  std::ranges::copy_if(groups_, std::back_inserter(all),
                       [](const SeriesPoint& group) { return group.calls != 0; });
  std::ranges::sort(all, {}, &SeriesPoint::begin_ns);
  return all;
}

}  // namespace ticktree::callgraph
