#include "callgraph/answers/contrast.h"

#include <algorithm>

namespace ticktree::callgraph {
namespace {

// Enough for a steady average, and it bounds the work.
constexpr std::uint64_t kMostTypicalCalls = 5000;

// Sums the calls that it is shown into paths, whose ids stay the same from call to call.
class PathCollector : public TimelineVisitor {
 public:
  struct Path {
    PathCosts costs;
    Stretch longest;
    bool is_touched = false;
  };

  void enter(const Call& call) override {
    end_stretch(call.begin_ns);
    const NodeId id = tree.child(open_.empty() ? 0 : open_.back(), call.function);
    paths.resize(tree.nodes.size());
    if (!std::exchange(paths[id].is_touched, true)) touched.push_back(id);
    paths[id].costs.calls += 1;
    open_.push_back(id);
  }

  void leave(const Call& call) override {
    end_stretch(call.end_ns);
    paths[open_.back()].costs.self_ns += static_cast<double>(call.duration_ns);
    open_.pop_back();
    if (!open_.empty()) paths[open_.back()].costs.self_ns -= static_cast<double>(call.duration_ns);
  }

  void other(const AnyEvent& event, Nanoseconds /*at*/) override {
    if (open_.empty()) return;
    PathCosts& costs = paths[open_.back()].costs;
    if (const auto* off = std::get_if<format::event::OffCpu>(&event)) {
      costs.blocked_ns += static_cast<double>(off->blocked_ns);
      costs.preempted_ns += static_cast<double>(off->preempted_ns);
    }
    if (std::holds_alternative<format::event::Allocation>(event)) costs.allocations += 1;
  }

  void clear() {
    for (const NodeId id : touched) paths[id] = {};
    touched.clear();
  }

  CallTree tree;
  std::vector<Path> paths;
  std::vector<NodeId> touched;

 private:
  void end_stretch(Nanoseconds now) {
    if (!open_.empty()) {
      Stretch& longest = paths[open_.back()].longest;
      if (now - since_ > longest.end_ns - longest.begin_ns) longest = {since_, now};
    }
    since_ = now;
  }

  std::vector<NodeId> open_;
  Nanoseconds since_ = 0;
};

class TypicalCalls : public CallFilter {
 public:
  TypicalCalls(const CallChoice& choice, PathCollector& collector, const Durations& durations,
               const FoundCall& slow)
      : CallFilter(choice, collector),
        collector_(collector),
        slow_(slow),
        stride_(durations.count() / kMostTypicalCalls / 2 + 1),
        // The middle half is widened by the error of a percentile.
        shortest_(durations.percentile(0.25) * 95 / 100),
        longest_(durations.percentile(durations.count() > 4 ? 0.75 : 0.5) * 105 / 100 + 1) {}

  std::vector<PathCosts> sums;
  std::uint64_t count = 0;
  double total_ns = 0;

 private:
  bool wants(const FoundCall& begun) override {
    return !begun.is(slow_) && !begun.call.is_resumed && seen_++ % stride_ == 0;
  }

  void ended(const FoundCall& call) override {
    if (call.call.end != Call::End::kSuspended && call.duration_ns() >= shortest_ &&
        call.duration_ns() <= longest_ && choice_.admits(call)) {
      ++count;
      total_ns += static_cast<double>(call.duration_ns());
      sums.resize(collector_.paths.size());
      for (const NodeId id : collector_.touched) {
        const PathCosts& costs = collector_.paths[id].costs;
        sums[id] = {sums[id].calls + costs.calls, sums[id].self_ns + costs.self_ns,
                    sums[id].allocations + costs.allocations};
      }
    }
    collector_.clear();
  }

  PathCollector& collector_;
  const FoundCall& slow_;
  std::uint64_t stride_;
  Nanoseconds shortest_;
  Nanoseconds longest_;
  std::uint64_t seen_ = 0;
};

std::vector<FunctionId> path_to(const CallTree& tree, NodeId id) {
  std::vector<FunctionId> path;
  for (; id; id = tree.nodes[id].parent) path.push_back(tree.nodes[id].function);
  std::ranges::reverse(path);
  return path;
}

}  // namespace

Contrast contrast(Recording& recording, const Query& query, const CallChoice& choice,
                  const Durations& durations, const FoundCall& slow) {
  constexpr std::size_t kMostDifferences = 100;
  PathCollector collector;
  TypicalCalls typical(choice, collector, durations, slow);
  replay(recording, query, typical);
  replay_call(recording, query, choice, slow, collector);

  const auto count = static_cast<double>(std::max<std::uint64_t>(typical.count, 1));
  typical.sums.resize(collector.paths.size());
  std::vector<std::pair<NodeId, Difference>> found;
  for (const NodeId id : collector.touched) {
    const PathCosts& sum = typical.sums[id];
    found.emplace_back(id, Difference{{},
                                      collector.paths[id].costs,
                                      {sum.calls / count, std::max(sum.self_ns / count, 0.0),
                                       sum.allocations / count},
                                      collector.paths[id].longest});
  }
  std::ranges::stable_sort(found, std::greater(),
                           [](const auto& entry) { return entry.second.extra_ns(); });
  found.resize(std::min(found.size(), kMostDifferences));

  Contrast result = {typical.count, typical.total_ns / count};
  for (auto& [id, difference] : found) {
    difference.path = path_to(collector.tree, id);
    for (NodeId step = id; step; step = collector.tree.nodes[step].parent)
      difference.shared_steps += typical.sums[step].calls / count >= kRarelyCalled;
    result.differences.push_back(std::move(difference));
  }
  return result;
}

std::vector<Activity> meanwhile(Recording& recording, Query query, const ThreadInfo& thread,
                                Stretch stretch) {
  query.from_ns = stretch.begin_ns;
  query.to_ns = stretch.end_ns;
  query.threads.clear();

  struct Watcher : PathCollector {
    bool begin_thread(const LoadedProcess& /*process*/, const ThreadInfo& info) override {
      current = info;
      return info.process == own.process && info.stream != own.stream;
    }
    void end_thread() override {
      const auto most = std::ranges::max_element(
          touched, {}, [this](NodeId id) { return paths[id].costs.self_ns; });
      if (most != touched.end())
        activities.push_back(
            {current, path_to(tree, *most), static_cast<Nanoseconds>(paths[*most].costs.self_ns)});
      clear();
    }
    ThreadInfo own;
    ThreadInfo current;
    std::vector<Activity> activities;
  } watcher;
  watcher.own = thread;
  replay(recording, query, watcher);
  return std::move(watcher.activities);
}

}  // namespace ticktree::callgraph
