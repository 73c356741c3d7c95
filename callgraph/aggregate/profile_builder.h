// Adds the trees of streams to a profile. Here ticks become nanoseconds, the profiler's cost comes
// out, and rules and folding decide which node each path's time goes to.
#pragma once

#include <map>
#include <unordered_map>
#include <unordered_set>

#include "callgraph/model/profile.h"
#include "callgraph/replay/stream_tree.h"
#include "callgraph/samples/hot_spots.h"
#include "callgraph/samples/process_times.h"
#include "callgraph/samples/sample_paths.h"

namespace ticktree::callgraph {

class ProfileBuilder {
 public:
  explicit ProfileBuilder(Profile& profile) : profile_(profile) {}

  void add(const LoadedProcess& process, const StreamTree& stream);
  void end_process(const LoadedProcess& process);
  void finish();

 private:
  struct StreamFacts;

  void add_nodes(const LoadedProcess& process, const StreamTree& stream, StreamFacts& facts);
  void add_stamps(const LoadedProcess& process, StreamFacts& facts);
  void add_samples(const LoadedProcess& process, const StreamTree& stream, StreamFacts& facts);
  void join_process(const LoadedProcess& process);
  void add_durations(const LoadedProcess& process, const StreamTree& stream,
                     const StreamFacts& facts);
  void add_call_lines(const LoadedProcess& process, const StreamTree& stream,
                      const StreamFacts& facts);

  Profile& profile_;
  std::unordered_map<FunctionId, Durations> durations_;
  std::unordered_set<FunctionId> without_durations_;
  std::map<std::tuple<FunctionId, std::string, std::uint32_t>, CallLine> call_lines_;
  std::map<std::pair<NodeId, FunctionId>, format::ValueTotals> notes_;
  std::unordered_map<FunctionId, Nanoseconds> self_in_process_;
  std::uint32_t processes_ = 0;

  // Of the current process, if it is sampled.
  std::optional<SamplePaths> sample_paths_;
  ProcessTimes times_;
  std::vector<std::pair<std::size_t, double>> sampled_threads_;  // An index, and processor time.

  HotSpots hot_spots_;
  // What the slowdown is worked out from: the profiler's time and the program's.
  double profiler_ns_ = 0;
  double program_ns_ = 0;
};

}  // namespace ticktree::callgraph
