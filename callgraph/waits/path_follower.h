// A visitor that knows the call path that its thread is on.
#pragma once

#include <vector>

#include "callgraph/replay/timeline.h"

namespace ticktree::callgraph {

// The path is added to `paths` only when it is asked for.
class PathFollower : public TimelineVisitor {
 public:
  explicit PathFollower(CallTree& paths) : paths_(paths) {}

  void enter(const Call& call) override { open_.push_back(call.function); }
  void leave(const Call& /*call*/) override {
    open_.pop_back();
    if (nodes_.size() > open_.size()) nodes_.pop_back();
  }

 protected:
  NodeId path() {
    while (nodes_.size() < open_.size())
      nodes_.push_back(paths_.child(nodes_.empty() ? 0 : nodes_.back(), open_[nodes_.size()]));
    return nodes_.empty() ? 0 : nodes_.back();
  }

  CallTree& paths_;
  std::vector<FunctionId> open_;

 private:
  std::vector<NodeId> nodes_;
};

}  // namespace ticktree::callgraph
