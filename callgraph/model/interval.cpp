#include "callgraph/model/interval.h"

#include <algorithm>
#include <cmath>

namespace ticktree::callgraph {
namespace {

constexpr double kNinetyPercent = 1.645;  // In standard deviations, to each side.
// What lies behind no sample at all, nine times in ten, in samples.
constexpr double kMostUnseen = 2.3;
// A hook or a stub can move a stall across the edge of a call: a cache miss for each at most, and
// in bench/comparisons/truth.py seldom more than this share of the run into any one function.
constexpr double kCacheMissNs = 150;
constexpr double kMostMovedShare = 0.01;

Nanoseconds whole(double time) {
  constexpr double kDecades = 1e18;  // Damaged input may hold any times.
  return time > 0 ? std::llround(std::min(time, kDecades)) : 0;
}

// Only samples are close enough for this to matter. Stamps have a wider doubt of their own.
double moved_by_hooks_ns(const Profile& profile, const Row& row) {
  if (profile.sample_ns <= 0) return 0;
  return std::min({static_cast<double>(row.self.running()),
                   kCacheMissNs * static_cast<double>(row.calls),
                   kMostMovedShare * static_cast<double>(profile.total().running())});
}

}  // namespace

double sampling_noise_ns(const Costs& costs) {
  return kNinetyPercent * std::sqrt(std::max(double{costs.variance}, 0.0));
}

Interval interval_of(const Costs& costs) {
  const Nanoseconds reach = whole(std::hypot(sampling_noise_ns(costs), costs.doubt_ns));
  return {costs.time - std::min(reach, costs.time), capped_sum(costs.time, reach)};
}

Interval self_interval(const Profile& profile, const Row& row) {
  Costs self = row.self;
  self.doubt_ns = static_cast<float>(std::hypot(self.doubt_ns, moved_by_hooks_ns(profile, row)));
  Interval interval = interval_of(self);
  if (!row.untimed_calls && profile.has_calls(row.function)) return interval;
  // A count of samples errs upwards by more than it does downwards.
  if (profile.sample_ns > 0) {
    interval.high =
        capped_sum(interval.high, whole((row.self.samples ? 1 : kMostUnseen) * profile.sample_ns));
  } else {
    interval.high = std::max(interval.high, profile.total().time);  // Its callers have its time.
  }
  return interval;
}

bool is_rough(Nanoseconds time, const Interval& interval) {
  return std::max(interval.high - time, time - interval.low) > time / 3;
}

bool has_rough_durations(const Profile& profile, const Row& row) {
  if (row.untimed_calls) return true;
  if (profile.sample_ns <= 0) return false;
  const Costs& total = row.total;
  const double gap = std::abs(double{total.stamped_ns} - static_cast<double>(total.time));
  return gap > static_cast<double>(total.time) / 3 && gap > sampling_noise_ns(total);
}

bool is_mostly_idle(const Profile& profile) {
  const Costs& whole = profile.total();
  const bool is_known = profile.sample_ns > 0 || (profile.has_waits && profile.threads.size() > 1);
  return is_known && !profile.is_running_time && whole.blocked > whole.time / 2;
}

}  // namespace ticktree::callgraph
