// What every view shows: one calling-context tree, and the tables that are derived from it.
//
// Times have the profiler's own cost taken out, unless the query asked for raw ones. For every
// node, total = self + the children's totals exactly, and nothing is negative.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "callgraph/model/durations.h"
#include "callgraph/model/function.h"
#include "callgraph/model/heap_profile.h"
#include "trace/diagnostics.h"
#include "trace/format/chunk.h"
#include "trace/format/values.h"

namespace ticktree::callgraph {

using NodeId = std::uint32_t;

// Damaged input may hold any times, so they stop at a century.
inline Nanoseconds capped_sum(Nanoseconds left, Nanoseconds right) {
  constexpr Nanoseconds kCentury = Nanoseconds{1} << 61;
  return std::min(left + right, kCentury);
}

// What adds up along the tree.
struct Costs {
  Nanoseconds time = 0;
  Nanoseconds correction = 0;  // What was taken out of `time`.
  std::uint64_t allocations = 0;
  std::uint64_t allocated_bytes = 0;
  // These three are measured only if the profile has a `heap`, and the last if that is scanned.
  std::uint64_t at_peak_bytes = 0;
  std::uint64_t unfreed_bytes = 0;
  std::uint64_t lost_bytes = 0;
  // Parts of `time`: measured if the profile `has_waits`, or else estimated if it `has_samples`.
  Nanoseconds blocked = 0;
  Nanoseconds preempted = 0;

  Nanoseconds before = 0;  // In a diff: `time` in the earlier build.

  std::uint64_t samples = 0;
  std::uint64_t events = 0;  // Of --sample-event.
  // How sure `time` is; see interval.h. Floats, since a tree may have millions of these.
  float variance = 0;  // Of what came from samples, in square nanoseconds.
  // What the hooks may have added or hidden, which no number of calls averages out.
  float doubt_ns = 0;
  float stamped_ns = 0;  // What `time` would be by the stamps alone.

  Nanoseconds running() const { return time - blocked - preempted; }
  Costs& operator+=(const Costs& other);
};

struct Node {
  NodeId parent = 0;  // Lower than the node's own id. Node 0 is the root, above every thread.
  FunctionId function = FunctionTable::kRoot;
  std::uint64_t calls = 0;
  Costs self;
  Costs total;
  std::uint64_t untimed_calls = 0;  // Of `calls`, those made while the function was muted.
  bool has_shared_calls = false;  // Some of those were counted by caller, and shared out to paths.
  std::vector<NodeId> children;   // By total time, longest first.
};

class CallTree {
 public:
  CallTree() : nodes(1) {}

  NodeId child(NodeId parent, FunctionId function);             // Adds it if need be.
  NodeId find_child(NodeId parent, FunctionId function) const;  // 0 if there is none.

  // Calls `enter(id)` and `leave(id)` for each node below the root, depth first, with no recursion.
  template <typename Enter, typename Leave>
  void walk(Enter enter, Leave leave) const {
    std::vector<std::pair<NodeId, std::size_t>> path = {{0, 0}};
    while (!path.empty()) {
      const auto [id, next] = path.back();
      if (next < nodes[id].children.size()) {
        ++path.back().second;
        path.emplace_back(nodes[id].children[next], 0);
        enter(path.back().first);
      } else {
        path.pop_back();
        if (id) leave(id);
      }
    }
  }

  std::vector<Node> nodes;

 private:
  std::size_t slot_of(NodeId parent, FunctionId function) const;

  // Open addressing by parent and function, at a fifth of a standard map's size. 0 is a free slot.
  std::vector<NodeId> index_ = std::vector<NodeId>(8);
};

// One function or region, over all of its nodes.
struct Row {
  FunctionId function = 0;
  std::uint64_t calls = 0;
  Costs self;
  Costs total;                      // Recursion is counted once.
  Durations durations;              // Empty if they are not known.
  std::uint64_t untimed_calls = 0;  // Not zero if it was muted.
};

struct Edge {
  FunctionId caller = 0;
  FunctionId callee = 0;
  std::uint64_t calls = 0;
  Costs total;  // Recursion is counted once.
};

// The calls of one function from one line.
struct CallLine {
  FunctionId callee = 0;
  std::string file;
  std::uint32_t line = 0;
  std::uint64_t calls = 0;
  Nanoseconds total_ns = 0;

  // The same, by the function whose machine code makes them; the root where that is not known.
  struct Part {
    std::uint64_t calls = 0;
    Nanoseconds total_ns = 0;
  };
  std::map<FunctionId, Part> by_holder;

  void add(FunctionId holder, std::uint64_t more_calls, Nanoseconds time) {
    Part& part = by_holder[holder];
    part = {part.calls + more_calls, capped_sum(part.total_ns, time)};
    calls += more_calls;
    total_ns = capped_sum(total_ns, time);
  }
};

// A value or a marker. A marker's number is 1 + its colour as 0xRRGGBB, or 0 for none.
struct Note {
  FunctionId function = 0;
  NodeId node = 0;               // Where it was logged; 0 in the totals by name.
  format::ValueTotals totals{};  // `last_time` is on the timeline.
};

struct ProcessInfo {
  std::uint32_t pid = 0;
  std::string program;
  std::string command;
  std::string host;
  std::optional<std::uint32_t> rank;
  format::Mode mode = format::Mode::kTrace;
  std::optional<int> exit_status;  // As a shell gives it. Known for the one that `run` started.
  std::optional<Nanoseconds> timeline_stops_ns;  // Where it went on as a summary.
  double hook_ns = 0;                            // What one call's hooks cost.
};

// Moments are on the timeline: nanoseconds by the wall clock since the earliest process started.
struct ThreadInfo {
  std::uint32_t process = 0;  // An index into the processes.
  std::uint32_t stream = 0;   // An index into that process's streams.
  std::uint32_t thread_id = 0;
  std::string name;
  bool aborted = false;               // It is known to have ended its process.
  std::uint32_t earlier_threads = 0;  // Ended ones that a summary has merged with it.

  Nanoseconds begin_ns = 0;
  Nanoseconds end_ns = 0;
  Nanoseconds total_ns = 0;  // In the tree.
  std::uint64_t calls = 0;
};

// How one function's time differs between processes.
struct Spread {
  std::uint32_t processes = 0;  // That ran it.
  Nanoseconds least_ns = 0;     // Of self time.
  Nanoseconds most_ns = 0;
  std::uint32_t least_process = 0;
  std::uint32_t most_process = 0;
};

// The basic blocks that start on one line.
struct LineTime {
  std::uint64_t hits = 0;
  Nanoseconds time = 0;
};

// The samples on one line, or at one instruction. Time in a library that is folded into a function
// is that of the call.
struct HotSpot {
  FunctionId function = 0;
  std::string file;
  std::uint32_t line = 0;
  std::uint64_t address = 0;  // In the module's file. 0 for a whole line.
  std::uint64_t samples = 0;
  Nanoseconds time = 0;
};

struct WaitProfile;

struct Profile {
  std::shared_ptr<const FunctionTable> functions;
  std::vector<ProcessInfo> processes;  // All of the recording's, also those filtered out.
  std::vector<ThreadInfo> threads;     // Those that are in this profile.
  CallTree tree;
  std::vector<Row> rows;    // By self time, longest first.
  std::vector<Edge> edges;  // By total time. Calls from the root have none.
  std::vector<CallLine> call_lines;
  std::map<std::pair<std::string, std::uint32_t>, LineTime> lines;  // By file and line.
  std::vector<HotSpot> hot_lines;  // These two by time, longest first.
  std::vector<HotSpot> hot_instructions;
  std::vector<Note> notes;                         // By node.
  std::vector<Note> values;                        // By name, over all nodes.
  std::vector<Note> markers;                       // Likewise.
  std::unordered_map<FunctionId, Spread> spreads;  // Empty unless there are several processes.
  std::shared_ptr<HeapProfile> heap;         // Null unless every allocation and free is known.
  std::shared_ptr<const WaitProfile> waits;  // Null without waits, or without a timeline.
  trace::Diagnostics diagnostics;

  Nanoseconds begin_ns = 0;
  Nanoseconds end_ns = 0;
  std::uint64_t calls = 0;  // Also those that were folded into their callers.
  bool is_raw = false;
  bool has_before = false;
  bool has_allocations = false;  // Whether the heap was followed at all.
  bool has_waits = false;
  bool has_samples = false;      // Some process was sampled, however briefly.
  bool is_running_time = false;  // Times leave out blocked and preempted time.
  // What one sample stands for, on average. 0 if there were too few to take times from.
  double sample_ns = 0;
  std::string sample_event;
  // How many times as long the program ran for being recorded, in the time that it was running.
  double slowdown = 1;
  std::unordered_set<FunctionId> only_sampled;  // Code with no hooks, whose calls are not known.

  const Function& function(FunctionId id) const { return (*functions)[id]; }
  const Costs& total() const { return tree.nodes[0].total; }
  const Row* row_of(FunctionId id) const;
  bool is_muted(FunctionId id) const { return row_of(id) && row_of(id)->untimed_calls; }
  bool has_calls(FunctionId id) const {
    return !only_sampled.contains(id) || (row_of(id) && row_of(id)->calls);
  }
  bool knows_running_time() const { return has_waits || has_samples; }
  // Whether it was called more often than the profile says, as it can be in a version 1 trace.
  bool is_undercounted(FunctionId id) const {
    return is_muted(id) && diagnostics.count(trace::Diagnostic::kPatchedCalls);
  }

  // Derives the totals and the tables from the nodes' own costs. Rows keep their durations.
  void derive();

 private:
  std::unordered_map<FunctionId, std::size_t> row_index_;
};

}  // namespace ticktree::callgraph
