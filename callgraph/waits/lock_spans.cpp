#include "callgraph/waits/lock_spans.h"

#include <algorithm>
#include <map>
#include <utility>

#include "callgraph/waits/path_follower.h"

namespace ticktree::callgraph {
namespace {

// Shares out one thread's time among the spans that it holds.
class HolderTracker : public PathFollower {
 public:
  // `spans` come latest first.
  HolderTracker(std::vector<LockSpan*> spans, CallTree& paths)
      : PathFollower(paths), pending_(std::move(spans)) {}

  void enter(const Call& call) override {
    run_until(call.begin_ns);
    PathFollower::enter(call);
  }
  void leave(const Call& call) override {
    run_until(call.end_ns);
    PathFollower::leave(call);
  }
  bool has_seen_enough() const override { return pending_.empty() && held_.empty(); }

  void run_until(Nanoseconds end) {
    for (; !pending_.empty() && pending_.back()->begin_ns < end; pending_.pop_back())
      held_.push_back({pending_.back(), pending_.back()->begin_ns});
    for (Held& held : held_) {
      const Nanoseconds until = std::min(end, held.span->end_ns);
      if (until > held.reached) held.times[path()] += until - std::exchange(held.reached, until);
      if (held.span->end_ns <= end)
        held.span->time_by_path.assign(held.times.begin(), held.times.end());
    }
    std::erase_if(held_, [end](const Held& held) { return held.span->end_ns <= end; });
  }

 private:
  struct Held {
    LockSpan* span;
    Nanoseconds reached;
    std::map<NodeId, Nanoseconds> times;
  };

  std::vector<LockSpan*> pending_;
  std::vector<Held> held_;
};

}  // namespace

std::vector<LockSpan> cut_at_waits(std::vector<LockSpan> spans, std::vector<WaitEdge> edges) {
  std::ranges::sort(edges);
  std::ranges::sort(spans, {}, [](const LockSpan& span) {
    return std::tuple(span.mutex, span.end_ns, span.begin_ns);
  });
  std::vector<LockSpan> parts;
  auto edge = edges.begin();
  int waiters = 0;
  const LockSpan* before = nullptr;
  for (const LockSpan& span : spans) {
    // Those of a recursive or shared lock overlap, so each counts from the end of the one before.
    Nanoseconds at = before && before->mutex == span.mutex ? std::max(span.begin_ns, before->end_ns)
                                                           : span.begin_ns;
    before = &span;
    while (at < span.end_ns) {
      for (; edge != edges.end() && std::pair(edge->mutex, edge->at) <= std::pair(span.mutex, at);
           ++edge)
        waiters += edge->change;
      const bool is_cut =
          edge != edges.end() && edge->mutex == span.mutex && edge->at < span.end_ns;
      const Nanoseconds end = is_cut ? edge->at : span.end_ns;
      if (waiters) parts.push_back({span.mutex, at, end, span.stream});
      at = end;
    }
  }
  return parts;
}

void find_holders_paths(const LoadedProcess& process, std::span<LockSpan> spans, CallTree& paths) {
  std::map<std::uint32_t, std::vector<LockSpan*>> by_stream;
  for (LockSpan& span : spans) by_stream[span.stream].push_back(&span);
  for (auto& [stream, own] : by_stream) {
    std::ranges::sort(own, std::greater(), &LockSpan::begin_ns);
    StreamReader reader(process.process, stream);
    reader.seek(process.ticks_at(own.back()->begin_ns));
    HolderTracker holder(std::move(own), paths);
    CallFeed(process, stream, holder, std::nullopt).drain(reader);
    holder.run_until(INT64_MAX);
  }
}

}  // namespace ticktree::callgraph
