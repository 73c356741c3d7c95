// Sets one call of a function against its typical ones, path by path.
#pragma once

#include <optional>
#include <vector>

#include "callgraph/answers/slowest.h"

namespace ticktree::callgraph {

// What one path took within one call; for the typical call, on average.
struct PathCosts {
  double calls = 0;
  double self_ns = 0;
  double allocations = 0;
  double blocked_ns = 0;  // These two are parts of `self_ns`, known with --waits.
  double preempted_ns = 0;
};

// A time in which one call ran without calling anything that was recorded.
struct Stretch {
  Nanoseconds begin_ns = 0;
  Nanoseconds end_ns = 0;
};

// A path that a typical call takes less often than this counts as one that it does not take.
constexpr double kRarelyCalled = 0.1;

struct Difference {
  std::vector<FunctionId> path;  // From the function itself down.
  PathCosts slow;
  PathCosts typical;
  Stretch longest;               // Of this path, in the slow call.
  std::size_t shared_steps = 0;  // How many steps of the path typical calls take too.

  double extra_ns() const { return slow.self_ns - typical.self_ns; }
};

struct Contrast {
  std::uint64_t typical_calls = 0;  // How many were averaged.
  double typical_ns = 0;
  std::vector<Difference> differences;  // Most extra time first.
};

// Typical calls are those of the middle half, by `durations`.
Contrast contrast(Recording& recording, const Query& query, const CallChoice& choice,
                  const Durations& durations, const FoundCall& slow);

struct Activity {
  ThreadInfo thread;
  std::vector<FunctionId> path;  // From the thread's outermost call.
  Nanoseconds time_ns = 0;
};

// Where each other thread of the process spent most of a stretch.
std::vector<Activity> meanwhile(Recording& recording, Query query, const ThreadInfo& thread,
                                Stretch stretch);

}  // namespace ticktree::callgraph
