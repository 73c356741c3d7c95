// Gathers one sampled process's stamps and samples over its threads, and then writes the joined
// times into the profile.
#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "callgraph/model/profile.h"
#include "callgraph/samples/join.h"
#include "trace/format/sample_table.h"

namespace ticktree::callgraph {

class ProcessTimes {
 public:
  // Valid until the next call. Node 0 gathers the time outside every frame.
  Evidence& evidence(NodeId node, FunctionId function);

  // Samples that fell in `target` while the frame of `node` was on top.
  void add_samples(NodeId node, NodeId target, const format::SampleTotals& samples);
  void add_profiler_samples(NodeId node, const format::SampleTotals& samples);

  SamplingTotals totals;

  struct Result {
    double sample_ns = 0;    // As in Profile.
    double running_ns = 0;   // The program's own, also outside every frame.
    double profiler_ns = 0;  // The running time that was taken out.
    std::unordered_map<FunctionId, Nanoseconds> self_by_function;
  };
  // `uses_samples` is false for raw times.
  Result write(CallTree& tree, bool uses_samples, bool is_running_time);

 private:
  struct Share {
    double ns = 0;
    double samples = 0;
  };

  void note_weights(const format::SampleTotals& samples);

  std::vector<Evidence> evidence_;
  std::vector<NodeId> nodes_;  // In the same order.
  std::unordered_map<NodeId, std::uint32_t> indices_;
  std::map<std::pair<std::uint32_t, NodeId>, Share> shares_;  // By evidence and target.
  double sampled_ns_ = 0;
  double squared_ns_ = 0;
};

// Adds a time to a node's own costs. With `is_running_time`, only its running part.
Nanoseconds add_time(Node& node, Costs costs, bool is_running_time);

}  // namespace ticktree::callgraph
