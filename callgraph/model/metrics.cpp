#include "callgraph/model/metrics.h"

#include <fmt/format.h>

#include <string>

#include "trace/error.h"

namespace ticktree::callgraph {
namespace {

bool always(const Profile& /*profile*/) { return true; }
bool with_heap(const Profile& profile) { return profile.has_allocations; }
bool with_blocks(const Profile& profile) { return profile.heap != nullptr; }
bool with_scan(const Profile& profile) { return profile.heap && profile.heap->is_scanned(); }
bool with_waits(const Profile& profile) { return profile.has_waits; }

constexpr Weight kWeights[] = {
    {"time", "Time", "ns", "wall", "ns",
     [](const Node& node) { return static_cast<std::uint64_t>(node.self.time); }, always},
    {"calls", "Calls", "count", "calls", "Calls", [](const Node& node) { return node.calls; },
     always},
    {"allocations", "Allocations", "count", "alloc_objects", "Allocations",
     [](const Node& node) { return node.self.allocations; }, with_heap},
    {"allocated", "Allocated", "bytes", "alloc_space", "AllocatedBytes",
     [](const Node& node) { return node.self.allocated_bytes; }, with_heap},
    {"peak", "At peak", "bytes", "peak_space", "PeakBytes",
     [](const Node& node) { return node.self.at_peak_bytes; }, with_blocks, false},
    {"unfreed", "Unfreed", "bytes", "inuse_space", "UnfreedBytes",
     [](const Node& node) { return node.self.unfreed_bytes; }, with_blocks, false},
    {"lost", "Lost", "bytes", "lost_space", "LostBytes",
     [](const Node& node) { return node.self.lost_bytes; }, with_scan, false},
    {"before", "Time before", "ns", "wall_before", "nsBefore",
     [](const Node& node) { return static_cast<std::uint64_t>(node.self.before); },
     [](const Profile& profile) { return profile.has_before; }, false},
    {"running", "Running", "ns", "running", "RunningNs",
     [](const Node& node) { return static_cast<std::uint64_t>(node.self.running()); }, with_waits},
    {"blocked", "Blocked", "ns", "blocked", "BlockedNs",
     [](const Node& node) { return static_cast<std::uint64_t>(node.self.blocked); }, with_waits},
    {"preempted", "Preempted", "ns", "preempted", "PreemptedNs",
     [](const Node& node) { return static_cast<std::uint64_t>(node.self.preempted); }, with_waits},
};

}  // namespace

std::vector<std::string> weight_keys() {
  std::vector<std::string> keys;
  for (const Weight& weight : kWeights) {
    if (weight.key != "before") keys.emplace_back(weight.key);  // Only a diff has that.
  }
  return keys;
}

std::vector<Weight> weights_of(const Profile& profile) {
  std::vector<Weight> weights;
  for (const Weight& weight : kWeights) {
    if (weight.is_measured(profile)) weights.push_back(weight);
  }
  return weights;
}

Weight find_weight(const Profile& profile, std::string_view key) {
  std::string known;
  for (const Weight& weight : kWeights) {
    if (weight.key == key && weight.is_measured(profile)) return weight;
    if (weight.key == key) {
      throw Error(fmt::format("the trace has no weight `{}`. Record with `ticktree run --{}`.", key,
                              weight.unit == "ns" ? "waits"
                              : key == "lost"     ? "leaks"
                                                  : "memory"));
    }
    known.append(known.empty() ? "" : ", ").append(weight.key);
  }
  throw Error(fmt::format("there is no weight `{}`. Choose from {}.", key, known),
              Error::kWrongUsage);
}

void require_sort_key(const Profile& profile, std::string_view key) {
  const bool needs_heap = key == "allocations" || key == "bytes";
  const bool needs_waits = key == "running" || key == "blocked" || key == "preempted";
  if ((needs_heap && !profile.has_allocations) || (needs_waits && !profile.has_waits))
    throw Error(fmt::format("--sort {} needs a trace from `ticktree run --{}`.", key,
                            needs_heap ? "memory" : "waits"));
}

std::vector<std::uint64_t> totals_of(const CallTree& tree, const Weight& weight) {
  std::vector<std::uint64_t> totals(tree.nodes.size());
  for (std::size_t id = tree.nodes.size(); id-- > 0;) {
    totals[id] += weight.self(tree.nodes[id]);
    if (id) totals[tree.nodes[id].parent] += totals[id];
  }
  return totals;
}

}  // namespace ticktree::callgraph
