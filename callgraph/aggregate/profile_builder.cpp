#include "callgraph/aggregate/profile_builder.h"

#include <algorithm>
#include <cmath>

#include "callgraph/samples/counted_calls.h"

namespace ticktree::callgraph {
namespace {

using format::TreeNode;

// One profile node's share of a stream, in ticks. Summed before it is clamped, so that a folded
// callee's negative estimate offsets its caller's positive one.
struct NodeShare {
  double measured = 0;
  double profiler = 0;
  double hooks = 0;      // The calibrated part of that.
  double stretches = 0;  // Between two stamps.
  bool has_muted_callees = false;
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
  CountedCalls counted;
  bool is_sampled;
  std::vector<TreePosition> positions;  // By the stream's nodes.
  std::unordered_map<NodeId, NodeShare> shares;
};

void ProfileBuilder::add_nodes(const LoadedProcess& process, const StreamTree& stream,
                               StreamFacts& facts) {
  const auto& nodes = stream.builder.nodes();
  const format::CostModel cost = process.cost_model();
  CallTree& tree = profile_.tree;
  const TreeWalker walker(process, tree);
  std::vector<TreePosition>& positions = facts.positions;
  std::unordered_map<NodeId, NodeShare>& shares = facts.shares;
  positions.resize(nodes.size());
  // Growing by doubling would hold a large tree twice over while it is copied.
  if (nodes.size() > tree.nodes.capacity()) tree.nodes.reserve(tree.nodes.size() + nodes.size());

  for (std::uint32_t i = 0; i < nodes.size(); ++i) {
    const TreeNode& node = nodes[i];
    const bool is_collected = process.is_collected(node.state);
    const NodeId above = positions[node.parent].node;
    positions[i] = {above, node.state};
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

    const TreePosition caller =
        walker.approach(positions[node.parent], nodes[node.parent].key, node.key,
                        [&](TreePosition at) { facts.counted.add_place(at, 0); });
    positions[i] = i ? walker.enter(caller, process.view(node.key)) : walker.root();
    const NodeId id = positions[i].node;
    facts.counted.add_place(positions[i], node.calls);
    Node& target = tree.nodes[id];
    if (id != caller.node && target.function != FunctionTable::kUncollected) {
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
    const double in_caller =
        (calls * cost.in_caller() + untimed * cost.per_tally()) / format::kFinePerTick;
    const double in_callee = calls * cost.in_callee() / format::kFinePerTick;
    NodeShare& callers = shares[above];
    callers.profiler += in_caller;
    callers.hooks += in_caller;
    callers.stretches += calls;
    callers.has_muted_callees |= node.untimed != 0;
    // A tallied call has no frame, and so no time of its own by the stamps.
    if (node.untimed == node.calls && node.calls && !node.self && !node.overhead) continue;
    NodeShare& share = shares[id];
    share.measured += static_cast<double>(node.self) + pauses;
    share.profiler += in_callee + (cost.removes_pauses() ? pauses : 0);
    share.hooks += in_callee;
    share.stretches += calls;
    share.has_muted_callees |= facts.counted.has_muted_callees(process.view(node.key).code());
  }
}

// A sampled thread's times wait for the rest of its process. Another's are final.
void ProfileBuilder::add_stamps(const LoadedProcess& process, StreamFacts& facts) {
  double profiler_ns = 0;
  double running_ns = 0;
  for (const auto& [id, share] : facts.shares) {
    const Nanoseconds measured = process.to_ns(share.measured);
    const Nanoseconds time = process.to_ns(std::max(share.measured - share.profiler, 0.0));
    const Nanoseconds blocked = part_of(time, share.blocked_ns);
    const Nanoseconds preempted = part_of(time - blocked, share.preempted_ns);
    const auto hooks_ns = static_cast<double>(process.to_ns(share.hooks));
    Node& node = profile_.tree.nodes[id];
    if (facts.is_sampled) {
      Evidence& evidence = times_.evidence(id, node.function);
      evidence.has_muted_callees |= share.has_muted_callees;
      evidence.measured += static_cast<double>(measured);
      evidence.stamped += static_cast<double>(time);
      evidence.hooks += hooks_ns;
      evidence.stretches += share.stretches;
      evidence.blocked += static_cast<double>(blocked);
      evidence.preempted += static_cast<double>(preempted);
      if (id) facts.thread.total_ns = capped_sum(facts.thread.total_ns, time);
    } else if (id) {  // Time outside every recorded call belongs to nothing.
      const double doubt =
          share.has_muted_callees ? static_cast<double>(time) : doubt_of_stamps(hooks_ns);
      const Nanoseconds added = add_time(node,
                                         {.time = time,
                                          .correction = measured - time,
                                          .blocked = blocked,
                                          .preempted = preempted,
                                          .doubt_ns = static_cast<float>(doubt),
                                          .stamped_ns = static_cast<float>(time)},
                                         profile_.is_running_time);
      facts.thread.total_ns = capped_sum(facts.thread.total_ns, added);
      Nanoseconds& in_process = self_in_process_[node.function];
      in_process = capped_sum(in_process, added);
      profiler_ns += static_cast<double>(measured - time);
      running_ns += static_cast<double>(time - blocked - preempted);
    }
  }
  // With no way to tell which threads were idle, the one with the most hooks stands for the
  // program.
  if (process.has_waits()) {
    profiler_ns_ += profiler_ns;
    program_ns_ += running_ns;
  } else if (!profile_.has_samples && profiler_ns > profiler_ns_) {
    profiler_ns_ = profiler_ns;
    program_ns_ = running_ns;
  }
}

void ProfileBuilder::add_samples(const LoadedProcess& process, const StreamTree& stream,
                                 StreamFacts& facts) {
  if (!sample_paths_) sample_paths_.emplace(process, profile_);
  const auto& table = stream.builder.samples();
  const bool follows_paths = process.uses_samples();
  for (const format::SampleTotals& row : table.rows()) {
    const TreePosition position = facts.positions[row.node];
    const std::uint32_t frame = stream.builder.nodes()[row.node].key;
    times_.evidence(position.node, profile_.tree.nodes[position.node].function);
    // Events go where they fell, however few. So does time that no stamp covers, even in a raw
    // profile.
    const bool is_followed =
        row.events || (frame ? follows_paths : follows_paths || process.has_enough_samples());
    const SamplePaths::Path unfollowed = {row.place == format::kProfilerPlace, position.node};
    const SamplePaths::Path& path =
        is_followed ? sample_paths_->follow(row, frame, position) : unfollowed;
    if (path.is_in_profiler) {
      times_.add_profiler_samples(position.node, row);
      continue;
    }
    times_.add_samples(position.node, follows_paths || !frame ? path.node : position.node, row);
    if (!path.node) continue;
    Node& node = profile_.tree.nodes[path.node];
    node.self.samples += row.count;
    node.self.events += row.events;
    const auto ns = static_cast<double>(row.ns);
    if (!position.node)
      facts.thread.total_ns = capped_sum(facts.thread.total_ns, part_of(INT64_MAX / 4, ns));
    if (path.spot && path.is_collected && row.count)
      hot_spots_.add(process, path.spot, node.function, row.count, ns);
    std::unordered_set<std::uint32_t> calls;  // Recursion counts once.
    for (const SamplePaths::Step& step : path.steps) {
      facts.counted.add_samples(step.from, step.to.code, row.count);
      facts.counted.add_place(step.to, 0);
      const std::uint32_t site = step.call_site;
      if (!site || !process.call_line(site) || step.to.node == step.from.node ||
          !calls.insert(site).second)
        continue;
      call_lines_[{step.to.code.function, process.call_file(site), process.call_line(site)}].add(
          step.from.code.function, 0, part_of(INT64_MAX / 4, ns));
    }
  }
  times_.totals.cpu_ns += static_cast<double>(table.cpu_ns);
  times_.totals.preempted_ns += static_cast<double>(table.preempted_ns);
}

// Times were joined for the process as a whole, so its threads share what that changed.
void ProfileBuilder::join_process(const LoadedProcess& process) {
  times_.totals.has_waits = process.has_waits();
  const ProcessTimes::Result joined =
      times_.write(profile_.tree, process.uses_samples(), profile_.is_running_time);
  profile_.sample_ns = std::max(profile_.sample_ns, joined.sample_ns);
  program_ns_ += joined.running_ns;
  profiler_ns_ += joined.profiler_ns;
  Nanoseconds left = 0;
  for (const auto& [function, time] : joined.self_by_function) {
    self_in_process_[function] = capped_sum(self_in_process_[function], time);
    left = capped_sum(left, time);
  }
  std::vector<double> weights;
  std::vector<double> caps;
  for (const auto& [index, cpu_ns] : sampled_threads_) {
    ThreadInfo& thread = profile_.threads[index];
    // All that a thread's stamps hold beyond its processor time is waiting, which joining leaves
    // alone.
    const Nanoseconds waiting =
        profile_.is_running_time ? 0 : thread.total_ns - part_of(thread.total_ns, cpu_ns);
    weights.push_back(static_cast<double>(thread.total_ns - std::min(waiting, left)) + 1);
    if (profile_.is_running_time) weights.back() = std::min(weights.back(), cpu_ns + 1);
    left -= thread.total_ns = std::min(waiting, left);
    caps.push_back(static_cast<double>(
        std::max<Nanoseconds>(thread.end_ns - thread.begin_ns - thread.total_ns, 0)));
  }
  const std::vector<double> parts = share_out(static_cast<double>(left), weights, caps);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Nanoseconds part = i + 1 < parts.size() ? part_of(left, parts[i]) : left;
    profile_.threads[sampled_threads_[i].first].total_ns += part;
    left -= part;
  }
  sample_paths_.reset();
  sampled_threads_.clear();
  times_ = {};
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
    const bool is_shown =
        facts.shown.contains(process.node_key_of(site)) ||
        (totals.counted && !process.view(site).is_folded && !process.view(site).is_hidden);
    if (!line || (!totals.calls && !totals.counted && ticks <= 0) || !is_shown) continue;
    CallLine& calls = call_lines_[{process.function_of(site), process.call_file(site), line}];
    calls.add(process.holder_of(site), totals.calls + totals.counted,
              process.to_ns(std::max(ticks, 0.0)));
  }
}

void ProfileBuilder::add(const LoadedProcess& process, const StreamTree& stream) {
  const auto cpu_ns = static_cast<double>(stream.builder.samples().cpu_ns);
  // A thread that has no samples has been idle, unless some were not sampled at all.
  const bool is_sampled =
      process.is_sampled() &&
      (cpu_ns > 0 || !process.diagnostics.count(trace::Diagnostic::kUnsampledThreads));
  StreamFacts facts = {
      .thread = stream.thread, .counted = {process, profile_.tree}, .is_sampled = is_sampled};
  profile_.has_waits |= process.has_waits();
  if (is_sampled && !profile_.has_samples && !process.has_waits()) profiler_ns_ = program_ns_ = 0;
  profile_.has_samples |= is_sampled;
  if (profile_.sample_event.empty())
    profile_.sample_event = process.journal.property("sample_event");
  for (const std::uint32_t site : stream.builder.used_sites()) {
    if (const std::uint64_t calls = stream.builder.site(site).counted)
      facts.counted.add_count(site, calls);
  }
  add_nodes(process, stream, facts);
  add_stamps(process, facts);
  if (is_sampled) add_samples(process, stream, facts);
  const CountedCalls::Outcome counted = facts.counted.place();
  facts.thread.calls += counted.collected_calls;
  if (counted.has_shared && !profile_.diagnostics.count(trace::Diagnostic::kSharedCounts))
    profile_.diagnostics.add(trace::Diagnostic::kSharedCounts);
  add_durations(process, stream, facts);
  add_call_lines(process, stream, facts);
  profile_.diagnostics.add(stream.diagnostics);
  if (facts.thread.end_ns < facts.thread.begin_ns) return;  // Wholly outside the window.
  profile_.calls += facts.thread.calls;
  profile_.begin_ns = profile_.threads.empty() ? facts.thread.begin_ns
                                               : std::min(profile_.begin_ns, facts.thread.begin_ns);
  profile_.end_ns = std::max(profile_.end_ns, facts.thread.end_ns);
  if (is_sampled) sampled_threads_.emplace_back(profile_.threads.size(), cpu_ns);
  profile_.threads.push_back(std::move(facts.thread));
}

void ProfileBuilder::end_process(const LoadedProcess& process) {
  if (sample_paths_) join_process(process);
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
  profile_.slowdown = 1 + profiler_ns_ / std::max(program_ns_, 1.0);
  hot_spots_.finish(profile_);
  for (auto& [function, durations] : durations_) {
    if (!without_durations_.contains(function))
      profile_.rows.push_back({.function = function, .durations = std::move(durations)});
  }
  for (auto& [key, calls] : call_lines_) {
    std::tie(calls.callee, calls.file, calls.line) = key;
    profile_.call_lines.push_back(std::move(calls));
  }
  for (const auto& [key, totals] : notes_)
    profile_.notes.push_back({key.second, key.first, totals});
  std::ranges::sort(profile_.threads, {}, [](const ThreadInfo& thread) {
    return std::pair(thread.process, thread.stream);
  });
  profile_.derive();
}

}  // namespace ticktree::callgraph
