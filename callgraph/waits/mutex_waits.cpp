#include "callgraph/waits/mutex_waits.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "callgraph/replay/threads.h"
#include "callgraph/waits/path_follower.h"

namespace ticktree::callgraph {
namespace {

// Of `spans`, which come by mutex and then by their ends: the first that ends after the moment.
auto first_ending_after(const std::vector<LockSpan>& spans, std::uint64_t mutex, Nanoseconds at) {
  return std::ranges::upper_bound(spans, std::pair(mutex, at), {}, [](const LockSpan& span) {
    return std::pair(span.mutex, span.end_ns);
  });
}

}  // namespace

class MutexWaits::Finder : public PathFollower {
 public:
  Finder(MutexWaits& found, std::uint32_t stream)
      : PathFollower(found.paths_), process_(found.process_), stream_(stream), found_(found) {}

  void leave(const Call& call) override {
    const bool ends_wait = waiting_depth_ == open_.size();
    PathFollower::leave(call);
    if (!ends_wait) return;
    waiting_depth_ = 0;
    const Nanoseconds begin = std::max(call.begin_ns, process_.query.from_ns.value_or(INT64_MIN));
    const Nanoseconds end = std::min(call.end_ns, process_.query.to_ns.value_or(INT64_MAX));
    if (end < begin) return;
    if (call.end == Call::End::kOpen) found_.stuck_.emplace_back(found_.waits_.size(), owner_);
    found_.waits_.push_back({stream_, path(), mutex_, begin, end});
  }

  void other(const AnyEvent& event, Nanoseconds at) override {
    if (const auto* released = std::get_if<format::event::Released>(&event)) {
      const Nanoseconds held = process_.to_ns(static_cast<double>(released->held_ticks));
      found_.spans_.push_back({released->mutex, at - held, at, stream_});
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
  MutexWaits& found_;
  std::size_t waiting_depth_ = 0;
  std::uint64_t mutex_ = 0;
  std::uint64_t owner_ = 0;
};

MutexWaits::MutexWaits(const LoadedProcess& process)
    : process_(process), threads_(process.process.streams.size()) {}

std::unique_ptr<TimelineVisitor> MutexWaits::finder(const ThreadInfo& thread) {
  threads_[thread.stream] = thread;
  return std::make_unique<Finder>(*this, thread.stream);
}

MutexWaits MutexWaits::of(const LoadedProcess& process) {
  MutexWaits waits(process);
  if (!process.has_waits()) return waits;
  for (std::uint32_t stream = 0; stream < process.process.streams.size(); ++stream) {
    StreamReader reader(process.process, stream);
    const auto finder = waits.finder(identify_thread(process, stream));
    CallFeed(process, stream, *finder, std::nullopt).drain(reader);
  }
  waits.find_holders();
  return waits;
}

// A thread that never let go has left no span, so the owner that the waiter saw is given one.
void MutexWaits::add_stuck_owners() {
  std::ranges::sort(spans_, {},
                    [](const LockSpan& span) { return std::pair(span.mutex, span.end_ns); });
  std::unordered_map<std::uint64_t, std::uint32_t> stream_by_id;
  for (const ThreadInfo& thread : threads_) stream_by_id.emplace(thread.thread_id, thread.stream);
  std::vector<LockSpan> added;
  for (const auto& [index, owner_id] : stuck_) {
    const Wait& wait = waits_[index];
    const auto later = first_ending_after(spans_, wait.mutex, wait.begin_ns);
    const bool has_changed_hands = later != spans_.end() && later->mutex == wait.mutex;
    const auto owner = stream_by_id.find(owner_id);
    if (owner != stream_by_id.end() && !has_changed_hands)
      added.push_back({wait.mutex, wait.begin_ns, wait.end_ns, owner->second});
  }
  spans_.insert(spans_.end(), added.begin(), added.end());
}

void MutexWaits::find_holders() {
  add_stuck_owners();
  std::vector<WaitEdge> edges;
  for (const Wait& wait : waits_)
    edges.insert(edges.end(), {{wait.mutex, wait.begin_ns, +1}, {wait.mutex, wait.end_ns, -1}});
  std::vector<LockSpan> parts = cut_at_waits(std::move(spans_), std::move(edges));
  find_holders_paths(process_, parts, paths_);

  std::vector<std::size_t> first_holds;  // By part, and one for the end.
  for (const LockSpan& part : parts) {
    first_holds.push_back(holds_.size());
    for (const auto& [path, time] : part.time_by_path) {
      RunningSums& sums = sums_[part.mutex][function_of(path)];
      sums.emplace_back(holds_.size(), capped_sum(time, sums.empty() ? 0 : sums.back().second));
      holds_.push_back({part.stream, path, time});
    }
  }
  first_holds.push_back(holds_.size());

  for (Wait& wait : waits_) {
    const auto first = first_ending_after(parts, wait.mutex, wait.begin_ns);
    auto end = first_ending_after(parts, wait.mutex, wait.end_ns);
    // The waiter's own span begins a moment before its wait is seen to end. One that never ended
    // may be waiting for itself.
    const bool is_only_itself = end - first == 1 && first->begin_ns == wait.begin_ns;
    while (!is_only_itself && end != first && std::prev(end)->stream == wait.stream) --end;
    wait.first_hold = first_holds[static_cast<std::size_t>(first - parts.cbegin())];
    wait.end_hold = first_holds[static_cast<std::size_t>(end - parts.cbegin())];
  }
}

std::vector<MutexWaits::Hold> MutexWaits::holds_of(const Wait& wait) const {
  std::map<std::pair<std::uint32_t, NodeId>, Nanoseconds> times;
  for (std::size_t i = wait.first_hold; i < wait.end_hold; ++i)
    times[{holds_[i].stream, holds_[i].path}] += holds_[i].time;
  std::vector<Hold> holds;
  holds.reserve(times.size());
  for (const auto& [holder, time] : times) holds.push_back({holder.first, holder.second, time});
  std::ranges::stable_sort(holds, std::greater(), &Hold::time);
  return holds;
}

std::map<FunctionId, Nanoseconds> MutexWaits::time_by_holder(const Wait& wait) const {
  std::map<FunctionId, Nanoseconds> times;
  if (wait.first_hold == wait.end_hold) return times;
  const std::map<FunctionId, RunningSums>& by_function = sums_.at(wait.mutex);
  if (wait.end_hold - wait.first_hold <= by_function.size()) {
    for (std::size_t i = wait.first_hold; i < wait.end_hold; ++i)
      times[function_of(holds_[i].path)] += holds_[i].time;
    return times;
  }
  const auto sum_before = [](const RunningSums& sums, std::size_t hold) {
    const auto next = std::ranges::lower_bound(sums, hold, {}, &RunningSums::value_type::first);
    return next == sums.begin() ? 0 : std::prev(next)->second;
  };
  for (const auto& [function, sums] : by_function) {
    if (const Nanoseconds time =
            sum_before(sums, wait.end_hold) - sum_before(sums, wait.first_hold))
      times[function] = time;
  }
  return times;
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
  while ((*process_.recording.functions)[paths_.nodes[path].function].kind == Kind::kWait)
    path = paths_.nodes[path].parent;
  return paths_.nodes[path].function;
}

}  // namespace ticktree::callgraph
