#include "callgraph/waits/mutex_waits.h"

#include <algorithm>
#include <utility>

#include "callgraph/replay/stream_tree.h"
#include "callgraph/replay/timeline.h"

namespace ticktree::callgraph {
namespace {

using Wait = MutexWaits::Wait;

// Follows the open calls. Their path is looked up only when it is asked for.
class PathFollower : public TimelineVisitor {
 public:
  explicit PathFollower(CallTree& paths) : paths_(paths) {}

  void enter(const Call& call) override { open_.push_back(call.function); }
  void leave(const Call& /*call*/) override {
    open_.pop_back();
    if (nodes_.size() > open_.size()) nodes_.pop_back();
  }

 protected:
  NodeId path() {
    while (nodes_.size() < open_.size())
      nodes_.push_back(paths_.child(nodes_.empty() ? 0 : nodes_.back(), open_[nodes_.size()]));
    return nodes_.empty() ? 0 : nodes_.back();
  }

  CallTree& paths_;
  std::vector<FunctionId> open_;

 private:
  std::vector<NodeId> nodes_;
};

struct LockSpan {
  std::uint64_t mutex;
  Nanoseconds begin_ns;
  Nanoseconds end_ns;
  std::uint32_t stream;
};

// A wait that never ended, and the id of the thread that had the mutex when it began.
struct Stuck {
  std::size_t wait;
  std::uint64_t owner;
};

struct Findings {
  std::vector<Wait>& waits;
  std::vector<LockSpan> lock_spans;
  std::vector<Stuck> stuck;
};

class WaitFinder : public PathFollower {
 public:
  WaitFinder(const LoadedProcess& process, std::uint32_t stream, CallTree& paths, Findings& found)
      : PathFollower(paths), process_(process), stream_(stream), found_(found) {}

  void leave(const Call& call) override {
    const bool ends_wait = waiting_depth_ == open_.size();
    PathFollower::leave(call);
    if (!ends_wait) return;
    waiting_depth_ = 0;
    const Nanoseconds begin = std::max(call.begin_ns, process_.query.from_ns.value_or(INT64_MIN));
    const Nanoseconds end = std::min(call.end_ns, process_.query.to_ns.value_or(INT64_MAX));
    if (end < begin) return;
    if (call.end == Call::End::kOpen) found_.stuck.push_back({found_.waits.size(), owner_});
    found_.waits.push_back({stream_, path(), mutex_, begin, end});
  }

  void other(const AnyEvent& event, Nanoseconds at) override {
    if (const auto* released = std::get_if<format::event::Released>(&event)) {
      const Nanoseconds held = process_.to_ns(static_cast<double>(released->held_ticks));
      found_.lock_spans.push_back({released->mutex, at - held, at, stream_});
    }
    const auto* waits_for = std::get_if<format::event::WaitsFor>(&event);
    if (waits_for && !open_.empty() &&
        (*process_.recording.functions)[open_.back()].kind == Kind::kWait) {
      waiting_depth_ = open_.size();
      mutex_ = waits_for->mutex;
      owner_ = waits_for->owner;
    }
  }

 private:
  const LoadedProcess& process_;
  std::uint32_t stream_;
  Findings& found_;
  std::size_t waiting_depth_ = 0;
  std::uint64_t mutex_ = 0;
  std::uint64_t owner_ = 0;
};

// A stretch of a holder's time that one wait is owed to.
struct Claim {
  Nanoseconds begin_ns;
  Nanoseconds end_ns;
  Wait* wait;
};

// Shares out a holder's time among the claims on it.
class HolderTracker : public PathFollower {
 public:
  HolderTracker(std::uint32_t stream, std::vector<Claim> claims, CallTree& paths)
      : PathFollower(paths), stream_(stream), claims_(std::move(claims)) {
    std::ranges::sort(claims_, std::greater(), &Claim::begin_ns);
  }

  void enter(const Call& call) override {
    run_until(call.begin_ns);
    PathFollower::enter(call);
  }
  void leave(const Call& call) override {
    run_until(call.end_ns);
    PathFollower::leave(call);
  }
  bool has_seen_enough() const override { return claims_.empty() && active_.empty(); }

  void run_until(Nanoseconds end) {
    for (; !claims_.empty() && claims_.back().begin_ns < end; claims_.pop_back())
      active_.push_back(claims_.back());
    for (Claim& claim : active_) {
      const Nanoseconds until = std::min(end, claim.end_ns);
      if (until > claim.begin_ns) charge(*claim.wait, until - std::exchange(claim.begin_ns, until));
    }
    std::erase_if(active_, [end](const Claim& claim) { return claim.end_ns <= end; });
  }

 private:
  void charge(Wait& wait, Nanoseconds time) {
    const NodeId here = path();
    const auto hold = std::ranges::find_if(wait.holds, [&](const MutexWaits::Hold& known) {
      return known.stream == stream_ && known.path == here;
    });
    (hold == wait.holds.end() ? wait.holds.emplace_back(MutexWaits::Hold{stream_, here}) : *hold)
        .time += time;
  }

  std::uint32_t stream_;
  std::vector<Claim> claims_;  // Latest first.
  std::vector<Claim> active_;
};

void replay_stream(const LoadedProcess& process, std::uint32_t stream, TimelineVisitor& visitor) {
  ThreadReplay cursor(process, stream, visitor);
  cursor.ignore_window();  // A wait may begin before it, and a holder let go after it.
  while (!visitor.has_seen_enough() && cursor.step()) {
  }
}

// By the holder's stream.
std::vector<std::vector<Claim>> claims_of(Findings& found, std::span<const ThreadInfo> threads) {
  const auto by_end = [](const LockSpan& span) { return std::pair(span.mutex, span.end_ns); };
  std::ranges::sort(found.lock_spans, {}, by_end);
  std::vector<std::vector<Claim>> claims(threads.size());
  auto stuck = found.stuck.begin();
  for (Wait& wait : found.waits) {
    // The lock_spans of a recursive mutex nest, so each counts only from the end of the one before.
    Nanoseconds reached = wait.begin_ns;
    for (auto span =
             std::ranges::upper_bound(found.lock_spans, std::pair(wait.mutex, reached), {}, by_end);
         span != found.lock_spans.end() && span->mutex == wait.mutex &&
         span->begin_ns < wait.end_ns && reached < wait.end_ns;
         ++span) {
      if (span->stream == wait.stream) continue;
      const Nanoseconds begin = std::max(span->begin_ns, reached);
      reached = std::min(span->end_ns, wait.end_ns);
      claims[span->stream].push_back({begin, reached, &wait});
    }
    if (stuck == found.stuck.end() || &found.waits[stuck->wait] != &wait) continue;
    const auto owner = std::ranges::find(threads, stuck++->owner, &ThreadInfo::thread_id);
    if (owner != threads.end() && reached == wait.begin_ns)
      claims[owner->stream].push_back({reached, wait.end_ns, &wait});
  }
  return claims;
}

}  // namespace

MutexWaits::MutexWaits(const LoadedProcess& process) : functions_(*process.recording.functions) {
  if (!process.has_waits()) return;
  Findings found = {waits_};
  for (std::uint32_t stream = 0; stream < process.process.streams.size(); ++stream) {
    threads_.push_back(identify_thread(process, stream));
    WaitFinder finder(process, stream, paths_, found);
    replay_stream(process, stream, finder);
  }
  std::vector<std::vector<Claim>> claims = claims_of(found, threads_);
  for (std::uint32_t stream = 0; stream < claims.size(); ++stream) {
    HolderTracker holder(stream, std::move(claims[stream]), paths_);
    replay_stream(process, stream, holder);
    holder.run_until(INT64_MAX);
  }
  for (Wait& wait : waits_) std::ranges::stable_sort(wait.holds, std::greater(), &Hold::time);
}

const MutexWaits::Wait* MutexWaits::wait_at(std::uint32_t stream, Nanoseconds moment) const {
  const auto found = std::ranges::lower_bound(
      waits_, std::pair(stream, moment), {},
      [](const Wait& wait) { return std::pair(wait.stream, wait.end_ns); });
  return found != waits_.end() && found->stream == stream && found->begin_ns <= moment ? &*found
                                                                                       : nullptr;
}

std::vector<FunctionId> MutexWaits::functions_of(NodeId path) const {
  std::vector<FunctionId> functions;
  for (; path; path = paths_.nodes[path].parent) functions.push_back(paths_.nodes[path].function);
  std::ranges::reverse(functions);
  return functions;
}

FunctionId MutexWaits::function_of(NodeId path) const {
  while (functions_[paths_.nodes[path].function].kind == Kind::kWait)
    path = paths_.nodes[path].parent;
  return paths_.nodes[path].function;
}

}  // namespace ticktree::callgraph
