// Who held a mutex when, and on which call paths.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "callgraph/replay/loaded_process.h"

namespace ticktree::callgraph {

// A stretch in which one thread held one mutex.
struct LockSpan {
  std::uint64_t mutex;
  Nanoseconds begin_ns;
  Nanoseconds end_ns;
  std::uint32_t stream;
  std::vector<std::pair<NodeId, Nanoseconds>> time_by_path;
};

// Where a wait for a mutex begins or ends.
struct WaitEdge {
  std::uint64_t mutex;
  Nanoseconds at;
  int change;  // In the number of waiters.

  auto operator<=>(const WaitEdge&) const = default;
};

// The parts of `spans` in which somebody waited, cut at every edge, so that each part lies wholly
// inside or outside any one wait. They come by mutex and then in order, and do not overlap.
std::vector<LockSpan> cut_at_waits(std::vector<LockSpan> spans, std::vector<WaitEdge> edges);

// Fills each span's `time_by_path`, by replaying its holder.
void find_holders_paths(const LoadedProcess& process, std::span<LockSpan> spans, CallTree& paths);

}  // namespace ticktree::callgraph
