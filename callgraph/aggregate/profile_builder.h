// Adds the trees of streams to a profile. Here ticks become nanoseconds, the profiler's cost comes
// out, and rules and folding decide which node each path's time goes to.
#pragma once

#include <map>
#include <unordered_map>
#include <unordered_set>

#include "callgraph/model/profile.h"
#include "callgraph/replay/stream_tree.h"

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
};

}  // namespace ticktree::callgraph
