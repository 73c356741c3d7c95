// Puts the calls that were counted by caller into one stream's part of the tree.
//
// Such a count is exact for its edge, but does not say on which path the caller was. If the caller
// has one place in the tree, the count goes there. Otherwise it is shared out between its places,
// by the samples that found the callee beneath each and by the caller's own calls there, and is
// marked.
#pragma once

#include <map>
#include <vector>

#include "callgraph/replay/tree_walker.h"

namespace ticktree::callgraph {

class CountedCalls {
 public:
  CountedCalls(const LoadedProcess& process, CallTree& tree)
      : process_(process), tree_(tree), walker_(process, tree) {}

  void add_count(std::uint32_t site, std::uint64_t calls);
  bool has_muted_callees(CodeId code) const { return edges_.contains(code); }

  // After the counts. A function ran at this position, with so many calls or samples.
  void add_place(TreePosition position, std::uint64_t calls);
  void add_samples(TreePosition position, CodeId callee, std::uint64_t samples);

  struct Outcome {
    std::uint64_t collected_calls = 0;
    bool has_shared = false;
  };
  Outcome place();

 private:
  struct Edge {
    std::uint32_t caller_site;
    std::uint32_t site;
    std::uint64_t calls;
  };
  struct Place {
    RuleState state = 0;
    double calls = 0;
    double samples = 0;
    std::map<CodeId, double> samples_by_callee;
  };
  using Places = std::map<NodeId, Place>;

  Place* place_of(TreePosition position);
  std::vector<CodeId> callers_first() const;
  void place_calls_of(CodeId caller, Outcome& outcome);

  const LoadedProcess& process_;
  CallTree& tree_;
  TreeWalker walker_;
  std::map<CodeId, std::map<CodeId, Edge>> edges_;  // By caller and callee.
  std::map<CodeId, Places> places_;                 // Of those callers alone.
};

}  // namespace ticktree::callgraph
