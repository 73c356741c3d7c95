// Every wait for a mutex in one process, with who held the mutex meanwhile and what they were
// doing. Holders are found among all threads, whichever the query selects. Times are by the wall
// clock.
#pragma once

#include <span>
#include <vector>

#include "callgraph/replay/loaded_process.h"

namespace ticktree::callgraph {

class MutexWaits {
 public:
  // A part of a wait, during which one thread held the mutex and was on one call path.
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
    // Longest first. For the rest of the wait the mutex was free, and the waiter not yet running.
    std::vector<Hold> holds;
  };

  // Replays the process twice. Empty if it was not recorded with --waits, or has no timeline.
  explicit MutexWaits(const LoadedProcess& process);

  // The wait that the thread was in at that moment, or null.
  const Wait* wait_at(std::uint32_t stream, Nanoseconds moment) const;
  // By stream, and then in order.
  std::span<const Wait> all() const { return waits_; }

  const ThreadInfo& thread(std::uint32_t stream) const { return threads_[stream]; }
  std::vector<FunctionId> functions_of(NodeId path) const;  // Outermost first.
  // The innermost function or region; a wait that it is in does not count. kRoot if there is none.
  FunctionId function_of(NodeId path) const;

 private:
  const FunctionTable& functions_;
  std::vector<ThreadInfo> threads_;
  std::vector<Wait> waits_;
  CallTree paths_;
};

}  // namespace ticktree::callgraph
