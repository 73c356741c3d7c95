#include "callgraph/model/metrics.h"

#include <fmt/format.h>

#include <array>
#include <functional>
#include <utility>

#include "trace/error.h"
#include "trace/format/sample_events.h"

namespace ticktree::callgraph {
namespace {

constexpr Measurement kAlways = {[](const Profile&) { return true; }, "--mode trace"};
constexpr Measurement kAllocations = {
    [](const Profile& profile) { return profile.has_allocations; }, "--memory"};
constexpr Measurement kBlocks = {[](const Profile& profile) { return profile.heap != nullptr; },
                                 "--memory"};
constexpr Measurement kLeakScan = {
    [](const Profile& profile) { return profile.heap && profile.heap->is_scanned(); }, "--leaks"};
constexpr Measurement kWaits = {[](const Profile& profile) { return profile.has_waits; },
                                "--waits"};
constexpr Measurement kRunningTime = {
    [](const Profile& profile) { return profile.knows_running_time(); }, "--waits"};
constexpr Measurement kSamples = {[](const Profile& profile) { return profile.has_samples; },
                                  "--sampler auto"};
constexpr Measurement kEarlierBuild = {[](const Profile& profile) { return profile.has_before; },
                                       ""};

template <auto kMember>
std::uint64_t amount(const Costs& costs, std::uint64_t /*calls*/) {
  return static_cast<std::uint64_t>(std::invoke(kMember, costs));
}

template <std::size_t kIndex>
constexpr Metric event_metric() {
  constexpr format::SampleEvent kEvent = format::kSampleEvents[kIndex];
  return {.key = kEvent.name,
          .label = kEvent.name,
          .unit = Unit::kCount,
          .of = amount<&Costs::events>,
          .needs = {[](const Profile& profile) {
                      return profile.sample_event == format::kSampleEvents[kIndex].name;
                    },
                    "--sample-event NAME"},
          .sort_key = kEvent.name,
          .column = kEvent.name,
          .field = kEvent.field,
          .pprof_type = kEvent.field,
          .callgrind_event = kEvent.field,
          .has_json_total = true,
          .has_csv_total = true,
          .is_from_samples = true};
}

constexpr Metric kFixedMetrics[] = {
    {.key = "time",
     .label = "Time",
     .unit = Unit::kTime,
     .of = amount<&Costs::time>,
     .needs = kAlways,
     .pprof_type = "wall",
     .callgrind_event = "ns"},
    {.key = "calls",
     .label = "Calls",
     .unit = Unit::kCount,
     .of = [](const Costs&, std::uint64_t calls) { return calls; },
     .needs = kAlways,
     .sort_key = "calls",
     .pprof_type = "calls",
     .callgrind_event = "Calls"},
    {.key = "allocations",
     .label = "Allocations",
     .unit = Unit::kCount,
     .of = amount<&Costs::allocations>,
     .needs = kAllocations,
     .sort_key = "allocations",
     .column = "allocs",
     .field = "allocations",
     .pprof_type = "alloc_objects",
     .callgrind_event = "Allocations",
     .has_json_total = true},
    {.key = "allocated",
     .label = "Allocated",
     .unit = Unit::kBytes,
     .of = amount<&Costs::allocated_bytes>,
     .needs = kAllocations,
     .sort_key = "bytes",
     .column = "bytes",
     .field = "allocated_bytes",
     .pprof_type = "alloc_space",
     .callgrind_event = "AllocatedBytes",
     .has_json_total = true},
    {.key = "peak",
     .label = "At peak",
     .unit = Unit::kBytes,
     .of = amount<&Costs::at_peak_bytes>,
     .needs = kBlocks,
     .field = "at_peak_bytes",
     .pprof_type = "peak_space",
     .callgrind_event = "PeakBytes",
     .is_by_thread = false},
    {.key = "unfreed",
     .label = "Unfreed",
     .unit = Unit::kBytes,
     .of = amount<&Costs::unfreed_bytes>,
     .needs = kBlocks,
     .field = "unfreed_bytes",
     .pprof_type = "inuse_space",
     .callgrind_event = "UnfreedBytes",
     .has_json_total = true,
     .is_by_thread = false},
    {.key = "lost",
     .label = "Lost",
     .unit = Unit::kBytes,
     .of = amount<&Costs::lost_bytes>,
     .needs = kLeakScan,
     .field = "lost_bytes",
     .pprof_type = "lost_space",
     .callgrind_event = "LostBytes",
     .is_by_thread = false},
    {.key = "before",
     .label = "Time before",
     .unit = Unit::kTime,
     .of = amount<&Costs::before>,
     .needs = kEarlierBuild,
     .pprof_type = "wall_before",
     .callgrind_event = "nsBefore",
     .is_by_thread = false},
    {.key = "running",
     .label = "Running",
     .unit = Unit::kTime,
     .of = amount<&Costs::running>,
     .needs = kRunningTime,
     .sort_key = "running",
     .field = "running_ns",
     .pprof_type = "running",
     .callgrind_event = "RunningNs",
     .has_json_total = true,
     .has_csv_total = true},
    {.key = "blocked",
     .label = "Blocked",
     .unit = Unit::kTime,
     .of = amount<&Costs::blocked>,
     .needs = kWaits,
     .sort_key = "blocked",
     .column = "blocked",
     .field = "blocked_ns",
     .pprof_type = "blocked",
     .callgrind_event = "BlockedNs",
     .has_json_total = true,
     .has_csv_total = true},
    {.key = "preempted",
     .label = "Preempted",
     .unit = Unit::kTime,
     .of = amount<&Costs::preempted>,
     .needs = kWaits,
     .sort_key = "preempted",
     .column = "preempted",
     .field = "preempted_ns",
     .pprof_type = "preempted",
     .callgrind_event = "PreemptedNs",
     .has_json_total = true,
     .has_csv_total = true},
    {.key = "samples",
     .label = "Samples",
     .unit = Unit::kCount,
     .of = amount<&Costs::samples>,
     .needs = kSamples,
     .sort_key = "samples",
     .field = "samples",
     .pprof_type = "samples",
     .callgrind_event = "Samples",
     .is_from_samples = true},
};

template <std::size_t... kFixed, std::size_t... kEvents>
constexpr auto joined(std::index_sequence<kFixed...> /*fixed*/,
                      std::index_sequence<kEvents...> /*events*/) {
  return std::array{kFixedMetrics[kFixed]..., event_metric<kEvents>()...};
}

constexpr auto kMetrics = joined(std::make_index_sequence<std::size(kFixedMetrics)>(),
                                 std::make_index_sequence<std::size(format::kSampleEvents)>());

}  // namespace

std::string_view unit_name(Unit unit) {
  return unit == Unit::kTime ? "ns" : unit == Unit::kBytes ? "bytes" : "count";
}

std::span<const Metric> all_metrics() { return kMetrics; }

std::vector<Metric> metrics_of(const Profile& profile) {
  std::vector<Metric> metrics;
  for (const Metric& metric : kMetrics) {
    if (metric.is_measured(profile)) metrics.push_back(metric);
  }
  return metrics;
}

std::vector<std::string> metric_keys() {
  std::vector<std::string> keys;
  for (const Metric& metric : kMetrics) {
    if (!metric.needs.option.empty()) keys.emplace_back(metric.key);  // No run records the others.
  }
  return keys;
}

Metric find_metric(const Profile& profile, std::string_view key) {
  std::string known;
  for (const Metric& metric : kMetrics) {
    if (metric.key == key && metric.is_measured(profile)) return metric;
    if (metric.key == key) {
      throw Error(fmt::format("the trace has no weight `{}`. Record with `ticktree run {}`.", key,
                              metric.needs.option));
    }
    known.append(known.empty() ? "" : ", ").append(metric.key);
  }
  throw Error(fmt::format("there is no weight `{}`. Choose from {}.", key, known),
              Error::kWrongUsage);
}

std::vector<std::uint64_t> totals_of(const CallTree& tree, const Metric& metric) {
  std::vector<std::uint64_t> totals(tree.nodes.size());
  for (std::size_t id = tree.nodes.size(); id-- > 0;) {
    totals[id] += metric.self(tree.nodes[id]);
    if (id) totals[tree.nodes[id].parent] += totals[id];
  }
  return totals;
}

}  // namespace ticktree::callgraph
