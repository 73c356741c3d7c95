// How sure a time is. Every `~`, interval and verdict that depends on it comes from here.
#pragma once

#include "callgraph/model/profile.h"

namespace ticktree::callgraph {

// The true time lies between these nine times in ten.
struct Interval {
  Nanoseconds low = 0;
  Nanoseconds high = 0;
};

Interval interval_of(const Costs& costs);
// Also allows for stalls that hooks have moved between a small function and its neighbours, and for
// a muted function that no sample happened to fall in.
Interval self_interval(const Profile& profile, const Row& row);

// By how much another run of the same program might differ through its samples alone.
double sampling_noise_ns(const Costs& costs);

// Whether a time is shown with a `~`: its interval reaches a third of it to either side.
bool is_rough(Nanoseconds time, const Interval& interval);
inline bool is_rough(const Costs& costs) { return is_rough(costs.time, interval_of(costs)); }

// Whether the function's percentiles are not to be trusted: they are of the few calls before it was
// muted, or the samples say that its calls took a quite different time from their stamps.
bool has_rough_durations(const Profile& profile, const Row& row);

// Whether the threads spent so much time waiting that running time is the better first answer.
bool is_mostly_idle(const Profile& profile);

}  // namespace ticktree::callgraph
