#include "callgraph/samples/process_times.h"

#include <algorithm>
#include <cmath>

namespace ticktree::callgraph {
namespace {

Nanoseconds to_whole(double time) {
  constexpr double kDecades = 1e18;  // Damaged input may hold any times.
  return time > 0 ? std::llround(std::min(time, kDecades)) : 0;
}

Costs part_of(const Estimate& estimate, double share) {
  Costs costs = {.time = to_whole(estimate.time * share)};
  costs.blocked = std::min(to_whole(estimate.blocked * share), costs.time);
  costs.preempted = std::min(to_whole(estimate.preempted * share), costs.time - costs.blocked);
  costs.variance = static_cast<float>(estimate.variance * share * share);
  costs.doubt_ns = static_cast<float>(estimate.doubt * share);
  return costs;
}

}  // namespace

Nanoseconds add_time(Node& node, Costs costs, bool is_running_time) {
  if (is_running_time) {
    const Nanoseconds off = costs.blocked + costs.preempted;
    costs.stamped_ns = std::max(costs.stamped_ns - static_cast<float>(off), 0.0F);
    costs.time -= off;
    costs.blocked = costs.preempted = 0;
  }
  node.self += costs;
  return costs.time;
}

Evidence& ProcessTimes::evidence(NodeId node, FunctionId function) {
  const auto [index, is_new] =
      indices_.try_emplace(node, static_cast<std::uint32_t>(nodes_.size()));
  if (is_new) {
    nodes_.push_back(node);
    evidence_.push_back({.function = function});
  }
  return evidence_[index->second];
}

void ProcessTimes::note_weights(const format::SampleTotals& samples) {
  sampled_ns_ += static_cast<double>(samples.ns);
  squared_ns_ += static_cast<double>(samples.squared_us) * 1e6;
}

void ProcessTimes::add_samples(NodeId node, NodeId target, const format::SampleTotals& samples) {
  const std::uint32_t index = indices_.at(node);
  evidence_[index].sampled += static_cast<double>(samples.ns);
  Share& share = shares_[{index, target}];
  share.ns += static_cast<double>(samples.ns);
  share.samples += static_cast<double>(samples.count);
  note_weights(samples);
}

void ProcessTimes::add_profiler_samples(NodeId node, const format::SampleTotals& samples) {
  evidence_[indices_.at(node)].in_profiler += static_cast<double>(samples.ns);
  note_weights(samples);
}

ProcessTimes::Result ProcessTimes::write(CallTree& tree, bool uses_samples, bool is_running_time) {
  const double sample_ns = sampled_ns_ > 0 ? std::max(squared_ns_ / sampled_ns_, 1.0) : 0;
  totals.sample_ns = uses_samples ? sample_ns : 0;
  totals.is_running_time = is_running_time;
  const std::vector<Estimate> estimates = join(evidence_, totals);
  Result result = {.sample_ns = totals.sample_ns};
  const auto add = [&](NodeId id, const Costs& costs) {
    if (!id) return;  // Time outside every recorded call belongs to nothing.
    Nanoseconds& self = result.self_by_function[tree.nodes[id].function];
    self = capped_sum(self, add_time(tree.nodes[id], costs, is_running_time));
  };

  auto share = shares_.begin();
  for (std::uint32_t i = 0; i < nodes_.size(); ++i) {
    const Evidence& known = evidence_[i];
    Estimate own = estimates[i];
    const double running = own.time - own.blocked - own.preempted;
    result.running_ns += running;
    if (nodes_[i])
      result.profiler_ns += (known.measured - own.time) * totals.cpu_ns /
                            std::max(totals.cpu_ns + totals.preempted_ns, 1.0);
    // The running time, and the preemption that goes with it, is shared out by the samples.
    const Estimate pool = {running + own.preempted, 0, own.preempted, own.variance, own.doubt};
    Nanoseconds given = 0;
    double kept = 1;
    double kept_variance = 0;
    for (; share != shares_.end() && share->first.first == i; ++share) {
      const double part = known.sampled > 0 ? share->second.ns / known.sampled : 0;
      const double variance =
          part * (1 - part) * pool.time * pool.time * sample_ns / std::max(known.sampled, 1.0);
      if (share->first.second == nodes_[i]) {
        kept_variance = variance;
        continue;
      }
      Costs costs = part_of(pool, part);
      // One sample in a short stretch takes all of it, and is as unsure as one sample is.
      costs.variance += static_cast<float>(
          std::max(variance, known.sampled < 2 * sample_ns ? pool.time * pool.time : 0));
      given += costs.time;
      kept -= part;
      add(share->first.second, costs);
    }
    Costs costs = part_of(pool, std::max(kept, 0.0));
    costs.blocked = to_whole(own.blocked);
    costs.time = std::max(to_whole(own.time) - given, costs.blocked + costs.preempted);
    costs.variance += static_cast<float>(kept_variance);
    // What no sample has placed may be its muted callees'.
    if (known.has_muted_callees && (known.sampled <= 0 || kept < 1 - kept) &&
        known.sampled < 2 * sample_ns + 1)
      costs.variance += static_cast<float>(pool.time * pool.time);
    costs.correction = to_whole(known.measured) - costs.time - given;
    costs.stamped_ns = static_cast<float>(known.stamped);
    add(nodes_[i], costs);
  }
  return result;
}

}  // namespace ticktree::callgraph
