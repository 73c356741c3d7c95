// Every wait for a mutex in one process, with who held the mutex meanwhile and what they were
// doing. Holders are found among all threads, whichever the query selects. Times are by the wall
// clock.
//
// Each mutex has one list of holds in the order of time, and a wait is a range of that list. So the
// cost follows the number of waits, however many threads queue for one mutex.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "callgraph/replay/loaded_process.h"
#include "callgraph/replay/timeline.h"
#include "callgraph/waits/lock_spans.h"

namespace ticktree::callgraph {

class MutexWaits {
 public:
  // A time during which one thread held the mutex and was on one call path.
  struct Hold {
    std::uint32_t stream = 0;
    NodeId path = 0;
    Nanoseconds time = 0;
  };

  struct Wait {
    std::uint32_t stream = 0;
    NodeId path = 0;  // Of the caller.
    std::uint64_t mutex = 0;
    Nanoseconds begin_ns = 0;
    Nanoseconds end_ns = 0;
    std::size_t first_hold = 0;  // Its range in the list of holds.
    std::size_t end_hold = 0;
  };

  // Give each thread's whole timeline, in the order of streams, to its `finder`; then
  // `find_holders`.
  explicit MutexWaits(const LoadedProcess& process);
  std::unique_ptr<TimelineVisitor> finder(const ThreadInfo& thread);
  // Replays the holders again, over the stretch in which they were waited for.
  void find_holders();
  // All of that. Finds nothing unless the process was recorded with --waits.
  static MutexWaits of(const LoadedProcess& process);

  // The wait that the thread was in at that moment, or null.
  const Wait* wait_at(std::uint32_t stream, Nanoseconds moment) const;
  // By stream, and then in order.
  std::span<const Wait> all() const { return waits_; }

  // Longest first. For the rest of the wait the mutex was free, and the waiter not yet running.
  std::vector<Hold> holds_of(const Wait& wait) const;
  // The same, summed by the holder's function, in far less time where many held it in turn.
  std::map<FunctionId, Nanoseconds> time_by_holder(const Wait& wait) const;

  const ThreadInfo& thread(std::uint32_t stream) const { return threads_[stream]; }
  std::vector<FunctionId> functions_of(NodeId path) const;  // Outermost first.
  // The innermost function or region; a wait that it is in does not count. kRoot if there is none.
  FunctionId function_of(NodeId path) const;

 private:
  class Finder;
  // For one mutex and function: the indices of its holds, each with their time up to and with it.
  using RunningSums = std::vector<std::pair<std::size_t, Nanoseconds>>;

  void add_stuck_owners();

  const LoadedProcess& process_;
  std::vector<ThreadInfo> threads_;
  std::vector<Wait> waits_;
  std::vector<LockSpan> spans_;
  // The waits that never ended, each with the id of the thread that had the mutex when it began.
  std::vector<std::pair<std::size_t, std::uint64_t>> stuck_;
  std::vector<Hold> holds_;  // By mutex, and then in order.
  std::map<std::uint64_t, std::map<FunctionId, RunningSums>> sums_;
  CallTree paths_;
};

}  // namespace ticktree::callgraph
