#include "callgraph/aggregate/profile_builder.h"

#include <algorithm>

namespace ticktree::callgraph {
namespace {

using format::TreeNode;

// One profile node's share of a stream, in ticks. Summed before it is clamped, so that a folded
// callee's negative estimate offsets its caller's positive one.
struct NodeShare {
  double measured = 0;
  double profiler = 0;
  double blocked_ns = 0;
  double preempted_ns = 0;
};

// A stretch off the processor may have begun before the query's window.
Nanoseconds part_of(Nanoseconds whole, double part) {
  return part >= static_cast<double>(whole) ? whole : part > 0 ? static_cast<Nanoseconds>(part) : 0;
}

// The keys whose durations count, so that each call is timed once. Those that were `shown` do,
// unless an inner variant was both called directly and continued into: its durations cannot be told
// apart, so that function is timed by the variants that do not merely pass their calls on.
std::unordered_set<std::uint32_t> keys_to_time(const LoadedProcess& process,
                                               const StreamTree& stream,
                                               std::unordered_set<std::uint32_t> shown) {
  const auto& nodes = stream.builder.nodes();
  std::unordered_set<FunctionId> mixed;
  for (const TreeNode& node : nodes) {
    if (process.continues(node.key, nodes[node.parent].key) && shown.contains(node.key))
      mixed.insert(process.function_of(node.key));
  }
  if (mixed.empty()) return shown;
  std::unordered_map<std::uint32_t, std::uint64_t> calls_not_passed_on;
  for (const TreeNode& node : nodes) {
    if (!mixed.contains(process.function_of(node.key))) continue;
    calls_not_passed_on[node.key] += node.calls;
    if (process.continues(node.key, nodes[node.parent].key))
      calls_not_passed_on[nodes[node.parent].key] -= node.calls;
  }
  for (const auto& [key, calls] : calls_not_passed_on) {
    shown.erase(key);
    if (calls) shown.insert(key);
  }
  return shown;
}

}  // namespace

// Which functions, by key, were shown as themselves, and which were left out somewhere.
struct ProfileBuilder::StreamFacts {
  std::unordered_set<std::uint32_t> shown;
  std::unordered_set<std::uint32_t> left_out;
  ThreadInfo thread;
};

void ProfileBuilder::add_nodes(const LoadedProcess& process, const StreamTree& stream,
                               StreamFacts& facts) {
  const auto& nodes = stream.builder.nodes();
  const format::CostModel cost = process.cost_model();
  CallTree& tree = profile_.tree;
  std::vector<NodeId> targets(nodes.size());
  std::unordered_map<NodeId, NodeShare> shares;
  // Growing by doubling would hold a large tree twice over while it is copied.
  if (nodes.size() > tree.nodes.capacity()) tree.nodes.reserve(tree.nodes.size() + nodes.size());

  for (std::uint32_t i = 0; i < nodes.size(); ++i) {
    const TreeNode& node = nodes[i];
    const bool is_collected = process.is_collected(node.state);
    const NodeId above = targets[node.parent];
    targets[i] = above;
    if (node.is_note && (node.key == format::kBlockedSite || node.key == format::kPreemptedSite)) {
      NodeShare& share = shares[above];
      (node.key == format::kBlockedSite ? share.blocked_ns : share.preempted_ns) +=
          stream.builder.value_of(node).sum;
      continue;
    }
    if (node.is_note) {
      const FunctionId name = process.function_of(node.key);
      if (!is_collected && profile_.function(name).kind != Kind::kMarker) continue;
      format::ValueTotals totals = stream.builder.value_of(node);
      totals.last_time =
          static_cast<std::uint64_t>(std::max<Nanoseconds>(process.moment_of(totals.last_time), 0));
      notes_[{above, name}].add(totals);
      continue;
    }

    const std::optional<FunctionId> shown =
        i              ? process.shown_as(node.key, nodes[node.parent].key, node.state,
                                          tree.nodes[above].function)
        : is_collected ? std::nullopt
                       : std::optional(FunctionTable::kUncollected);
    if (shown) targets[i] = tree.child(above, *shown);
    Node& target = tree.nodes[targets[i]];
    if (shown && *shown != FunctionTable::kUncollected) {
      target.calls += node.calls;
      target.untimed_calls += node.untimed;
      facts.shown.insert(node.key);
    } else if (!is_collected) {
      facts.left_out.insert(node.key);
    }
    if (is_collected) facts.thread.calls += node.calls;
    if (node.is_flat || node.key == format::kOverflowSite)
      profile_.diagnostics.add(trace::Diagnostic::kTreeOverflow, node.calls);
    target.self.allocations += node.allocations;
    target.self.allocated_bytes += node.allocated_bytes;
    profile_.has_allocations |= node.allocations != 0;

    const auto untimed = static_cast<double>(node.untimed);
    const double calls = static_cast<double>(node.calls) - untimed;
    const auto pauses = static_cast<double>(node.overhead);
    shares[above].profiler +=
        (calls * cost.in_caller() + untimed * cost.per_tally()) / format::kFinePerTick;
    NodeShare& share = shares[targets[i]];
    share.measured += static_cast<double>(node.self) + pauses;
    share.profiler +=
        calls * cost.in_callee() / format::kFinePerTick + (cost.removes_pauses() ? pauses : 0);
  }

  shares.erase(0);  // Time outside every recorded call belongs to nothing.
  for (const auto& [id, share] : shares) {
    const Nanoseconds time = process.to_ns(std::max(share.measured - share.profiler, 0.0));
    const Nanoseconds blocked = part_of(time, share.blocked_ns);
    tree.nodes[id].self += {.time = time,
                            .correction = process.to_ns(share.measured) - time,
                            .blocked = blocked,
                            .preempted = part_of(time - blocked, share.preempted_ns)};
    facts.thread.total_ns = capped_sum(facts.thread.total_ns, time);
    Nanoseconds& in_process = self_in_process_[tree.nodes[id].function];
    in_process = capped_sum(in_process, time);
  }
}

void ProfileBuilder::add_durations(const LoadedProcess& process, const StreamTree& stream,
                                   const StreamFacts& facts) {
  const auto& table = stream.builder.durations();
  const std::unordered_set<std::uint32_t> timed = keys_to_time(process, stream, facts.shown);
  std::vector<Durations::Bucket> buckets;
  for (std::size_t i = 1; i < table.rows().size(); ++i) {
    const auto& row = table.rows()[i];
    if (!timed.contains(row.key)) continue;
    const FunctionId function = process.function_of(row.key);
    // A summary's durations were corrected as it was made, and include calls that these rules drop.
    if (stream.used_totals && (process.query.is_raw ||
                               (!process.query.rules.empty() && facts.left_out.contains(row.key))))
      without_durations_.insert(function);
    buckets.clear();
    table.for_each_bucket(row, [&](std::uint32_t bucket, std::uint64_t count) {
      const auto middle =
          static_cast<double>(format::bucket_start(bucket) + format::bucket_start(bucket + 1) - 1) /
          2;
      buckets.push_back({process.to_ns(middle), count});
    });
    durations_[function].add(buckets, process.to_ns(static_cast<double>(row.min)),
                             process.to_ns(static_cast<double>(row.max)),
                             static_cast<double>(row.sum) * process.process.ns_per_tick);
  }
}

void ProfileBuilder::add_call_lines(const LoadedProcess& process, const StreamTree& stream,
                                    const StreamFacts& facts) {
  for (const std::uint32_t site : stream.builder.used_sites()) {
    const format::SiteTotals& totals = stream.builder.site(site);
    const std::uint32_t line = process.call_line(site);
    const auto ticks =
        static_cast<double>(static_cast<std::int64_t>(totals.time)) / format::kFinePerTick;
    if (!line || (!totals.calls && ticks <= 0) || !facts.shown.contains(process.key_of(site)))
      continue;
    CallLine& calls = call_lines_[{process.function_of(site), process.call_file(site), line}];
    calls.calls += totals.calls;
    const Nanoseconds time = process.to_ns(std::max(ticks, 0.0));
    calls.total_ns = capped_sum(calls.total_ns, time);
  }
}

void ProfileBuilder::add(const LoadedProcess& process, const StreamTree& stream) {
  StreamFacts facts = {.thread = stream.thread};
  profile_.has_waits |= process.has_waits();
  add_nodes(process, stream, facts);
  add_durations(process, stream, facts);
  add_call_lines(process, stream, facts);
  profile_.diagnostics.add(stream.diagnostics);
  if (facts.thread.end_ns < facts.thread.begin_ns) return;  // Wholly outside the window.
  profile_.calls += facts.thread.calls;
  profile_.begin_ns = profile_.threads.empty() ? facts.thread.begin_ns
                                               : std::min(profile_.begin_ns, facts.thread.begin_ns);
  profile_.end_ns = std::max(profile_.end_ns, facts.thread.end_ns);
  profile_.threads.push_back(std::move(facts.thread));
}

void ProfileBuilder::end_process(const LoadedProcess& process) {
  processes_ += !self_in_process_.empty();
  for (const auto& [function, time] : self_in_process_) {
    Spread& spread = profile_.spreads[function];
    if (!spread.processes || time < spread.least_ns)
      std::tie(spread.least_ns, spread.least_process) = std::tuple(time, process.index);
    if (!spread.processes || time > spread.most_ns)
      std::tie(spread.most_ns, spread.most_process) = std::tuple(time, process.index);
    ++spread.processes;
  }
  self_in_process_.clear();
}

void ProfileBuilder::finish() {
  if (processes_ < 2) profile_.spreads.clear();
  for (auto& [function, durations] : durations_) {
    if (!without_durations_.contains(function))
      profile_.rows.push_back({.function = function, .durations = std::move(durations)});
  }
  for (const auto& [key, calls] : call_lines_)
    profile_.call_lines.push_back(
        {std::get<0>(key), std::get<1>(key), std::get<2>(key), calls.calls, calls.total_ns});
  for (const auto& [key, totals] : notes_)
    profile_.notes.push_back({key.second, key.first, totals});
  std::ranges::sort(profile_.threads, {}, [](const ThreadInfo& thread) {
    return std::pair(thread.process, thread.stream);
  });
  profile_.derive();
}

}  // namespace ticktree::callgraph
