#include "callgraph/samples/join.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

namespace ticktree::callgraph {
namespace {

// bench/comparisons/truth.py measures how often the intervals that these give hold perf's figure.

// Of the hooks' calibrated cost: how much more or less they may have taken in one function.
constexpr double kHookDoubt = 0.5;
// Even outside the hooks, code runs differently around them. As a part of their cost, and of a
// time.
constexpr double kDisturbanceOfHooks = 0.04;
constexpr double kDisturbanceOfTime = 0.12;
// Code between many hooks no longer overlaps its neighbours. This much more of its time is in doubt
// where hooks take up the whole process.
constexpr double kDisturbanceOfOverlap = 0.3;
// The program's instructions next to a hook run in its shadow, where no sample finds them. As a
// part of the hooks' cost: about a nanosecond a call.
constexpr double kWorkUnderHooks = 0.025;
// Preemption is taken to be spread evenly. In one function it may be this much more or less.
constexpr double kPreemptionDoubt = 0.5;

// Stamps that are further apart than this on average are right, whatever the samples say.
constexpr double kSureStretchNs = 20'000;
// So many standard deviations between the two sources, and the stamps have absorbed another's time.
constexpr double kContradiction = 3;
// Within one function, its nodes' stamps have the say of this many samples.
constexpr double kStampsAsSamples = 8;

using Group = std::vector<std::size_t>;  // The nodes of one function.

double square(double value) { return value * value; }

class Joiner {
 public:
  Joiner(std::span<const Evidence> nodes, const SamplingTotals& totals)
      : nodes_(nodes),
        totals_(totals),
        estimates_(nodes.size()),
        sample_ns_(totals.sample_ns > 0 ? totals.sample_ns : kUsualSampleNs),
        stretch_(totals.has_waits || totals.cpu_ns <= 0 ? 1
                                                        : 1 + totals.preempted_ns / totals.cpu_ns) {
    std::unordered_map<FunctionId, std::size_t> places;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      const auto [place, is_new] = places.try_emplace(nodes[i].function, groups_.size());
      if (is_new) groups_.emplace_back();
      groups_[place->second].push_back(i);
      hook_share_ += nodes[i].hooks;
    }
    hook_share_ = std::min(hook_share_ / std::max(totals.cpu_ns, 1.0), 1.0);
  }

  std::vector<Estimate> run() && {
    if (totals_.has_waits) {
      for (std::size_t i = 0; i < nodes_.size(); ++i)
        estimates_[i] = {0, nodes_[i].blocked, nodes_[i].preempted};
    } else {
      place_blocked_time();
    }
    for (const Group& group : groups_) estimate(group);
    return std::move(estimates_);
  }

 private:
  static constexpr double kUsualSampleNs = 4e6;

  template <typename Get>
  std::vector<double> each(const Group& group, Get get) const {
    std::vector<double> values;
    values.reserve(group.size());
    for (const std::size_t i : group) values.push_back(get(i));
    return values;
  }
  double sum(const Group& group, double Evidence::*field) const {
    double total = 0;
    for (const std::size_t i : group) total += nodes_[i].*field;
    return total;
  }
  static double sum(const std::vector<double>& values) {
    return std::reduce(values.begin(), values.end());
  }

  // The standard deviation of the samples in so much time.
  double noise(double time) const { return std::sqrt(sample_ns_ * std::max(time, sample_ns_)); }

  double unsampled(std::size_t i) const {
    return nodes_[i].measured - (nodes_[i].sampled + nodes_[i].in_profiler) * stretch_;
  }

  // How long the threads were blocked is known exactly, and it was where the samples fall short of
  // the stamps. A shortfall within their noise counts for little.
  void place_blocked_time() {
    std::vector<double> claims;
    std::vector<double> caps;
    for (const Group& group : groups_) {
      const double measured = sum(group, &Evidence::measured);
      const double shortfall =
          std::max(sum(each(group, [this](std::size_t i) { return unsampled(i); })), 0.0);
      claims.push_back(shortfall * square(shortfall) /
                       (square(shortfall) + square(2 * noise(measured - shortfall))));
      caps.push_back(measured);
    }
    const std::vector<double> blocked =
        share_out(sum(caps) - totals_.cpu_ns - totals_.preempted_ns, claims, caps);
    for (std::size_t g = 0; g < groups_.size(); ++g) {
      const Group& group = groups_[g];
      const std::vector<double> parts = share_out(
          blocked[g], each(group, [this](std::size_t i) { return std::max(unsampled(i), 0.0); }),
          each(group, [this](std::size_t i) { return nodes_[i].measured; }));
      for (std::size_t i = 0; i < group.size(); ++i) estimates_[group[i]].blocked = parts[i];
    }
  }

  // The profiler's time that calibration does not know of: counting stubs, and the wrappers of
  // --waits and --memory.
  double uncalibrated_cost(const Group& group) const {
    const double seen = sum(group, &Evidence::in_profiler) * stretch_;
    const double beyond = seen - (sum(group, &Evidence::measured) - sum(group, &Evidence::stamped));
    const bool is_expected =
        std::ranges::any_of(group, [this](std::size_t i) { return nodes_[i].has_muted_callees; });
    return totals_.sample_ns > 0 && beyond > (is_expected ? 0 : 2 * noise(seen)) ? beyond : 0;
  }

  bool has_short_stretches(const Group& group) const {
    return sum(group, &Evidence::measured) < kSureStretchNs * sum(group, &Evidence::stretches);
  }

  double weight_of_samples(const Group& group, double stamps_error, double by_stamps,
                           double by_samples) const {
    if (nodes_[group[0]].function == FunctionTable::kRoot) return 1;
    if (totals_.sample_ns <= 0) return 0;
    const double samples_error = noise(std::max(by_samples, by_stamps));
    if (has_short_stretches(group) &&
        std::abs(by_stamps - by_samples) > kContradiction * std::hypot(stamps_error, samples_error))
      return 1;
    return square(stamps_error) / (square(stamps_error) + square(samples_error));
  }

  void estimate(const Group& group) {
    const double in_profiler = sum(group, &Evidence::in_profiler);
    const double extra = uncalibrated_cost(group);
    const std::vector<double> off = each(
        group, [this](std::size_t i) { return estimates_[i].blocked + estimates_[i].preempted; });
    // Each node's running time: by its stamps, the most that it could be, and by the samples.
    std::vector<double> stamps;
    std::vector<double> caps;
    for (std::size_t i = 0; i < group.size(); ++i) {
      const Evidence& node = nodes_[group[i]];
      const double own_extra = extra > 0 ? extra * node.in_profiler / in_profiler : 0;
      stamps.push_back(std::max(node.stamped - own_extra - off[i], 0.0) / stretch_);
      caps.push_back(std::max(node.measured - off[i], 0.0) / stretch_);
    }
    const double by_stamps = sum(stamps);
    const double hooks = sum(group, &Evidence::hooks);
    const double by_samples =
        sum(group, &Evidence::sampled) + std::min(kWorkUnderHooks * hooks, in_profiler);
    std::vector<double> weights;
    for (std::size_t i = 0; i < group.size(); ++i) {
      const Evidence& node = nodes_[group[i]];
      const double prior =
          (stamps[i] + kHookDoubt * node.hooks) / std::max(by_stamps + kHookDoubt * hooks, 1.0);
      weights.push_back(node.sampled + kStampsAsSamples * sample_ns_ * prior);
    }
    const std::vector<double> samples = share_out(by_samples, weights, caps);

    const double extra_error = extra > 0 ? noise(in_profiler) : 0;
    const double stamps_error = std::hypot(doubt_of_stamps(hooks), extra_error);
    const double weight = weight_of_samples(group, stamps_error, by_stamps, by_samples);
    // Without --waits, time off the processor is only inferred from the samples. The more there is,
    // the less the stamps say of running time.
    const double split_error =
        totals_.has_waits ? 0 : std::hypot(sum(off), kPreemptionDoubt * (stretch_ - 1) * by_stamps);
    const double running_weight = std::max(
        weight,
        weight_of_samples(group, std::hypot(stamps_error, split_error), by_stamps, by_samples));
    const double blend = (1 - weight) * by_stamps + weight * by_samples;
    const double shown_weight = totals_.is_running_time ? running_weight : weight;
    const double variance =
        square(shown_weight * noise(by_samples)) + square((1 - weight) * extra_error);
    const double disturbance =
        kDisturbanceOfTime + (has_short_stretches(group) ? kDisturbanceOfOverlap * hook_share_ : 0);
    const double total_weight = std::max(sum(weights), 1.0);

    for (std::size_t i = 0; i < group.size(); ++i) {
      const Evidence& node = nodes_[group[i]];
      Estimate& estimate = estimates_[group[i]];
      const double own_blend = (1 - weight) * stamps[i] + weight * samples[i];
      const double own_off = std::min(
          off[i], weight < 1 ? node.stamped + weight * (node.measured - node.stamped) : off[i]);
      estimate.time = own_blend * stretch_ + own_off;
      if (!totals_.has_waits) {
        const double running =
            std::min((1 - running_weight) * stamps[i] + running_weight * samples[i],
                     estimate.time / stretch_);
        estimate.preempted = running * (stretch_ - 1);
        estimate.blocked = estimate.time - running * stretch_;
      }
      estimate.variance = variance * (blend > 0 ? own_blend / blend : weights[i] / total_weight);
      estimate.doubt =
          (1 - weight) * doubt_of_stamps(node.hooks) + weight * kDisturbanceOfHooks * node.hooks +
          (totals_.sample_ns > 0
               ? disturbance * std::max(estimate.time - estimate.blocked - estimate.preempted, 0.0)
               : 0);
    }
  }

  std::span<const Evidence> nodes_;
  const SamplingTotals& totals_;
  std::vector<Estimate> estimates_;
  std::vector<Group> groups_;
  double sample_ns_;
  // Time on the clock for each unit of processor time, as preemption stretches it.
  double stretch_;
  double hook_share_ = 0;  // Of the process's processor time.
};

}  // namespace

double doubt_of_stamps(double hooks_ns) { return kHookDoubt * hooks_ns; }

std::vector<double> share_out(double amount, std::span<const double> weights,
                              std::span<const double> caps) {
  std::vector<double> parts(weights.size());
  if (!(amount > 0)) return parts;
  // Those that would fill up soonest come first, and each takes its share of what is left.
  std::vector<std::size_t> order;
  double weight_left = 0;
  double spare = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (weights[i] > 0) order.push_back(i);
    (weights[i] > 0 ? weight_left : spare) += weights[i] > 0 ? weights[i] : caps[i];
  }
  std::ranges::sort(order, {}, [&](std::size_t i) { return caps[i] / weights[i]; });
  for (const std::size_t i : order) {
    parts[i] = std::min(amount * weights[i] / std::max(weight_left, weights[i]), caps[i]);
    amount -= parts[i];
    weight_left -= weights[i];
  }
  for (std::size_t i = 0; amount > 0 && spare > 0 && i < weights.size(); ++i) {
    if (!(weights[i] > 0)) parts[i] = std::min(amount / spare, 1.0) * caps[i];
  }
  return parts;
}

std::vector<Estimate> join(std::span<const Evidence> nodes, const SamplingTotals& totals) {
  return Joiner(nodes, totals).run();
}

}  // namespace ticktree::callgraph
