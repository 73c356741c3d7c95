// What the timeline says of a call's arguments, logged texts and results: a line for each.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "callgraph/replay/timeline.h"

namespace ticktree::report {

class SpanValues : public callgraph::TimelineVisitor {
 public:
  explicit SpanValues(const callgraph::FunctionTable& names) : names_(names) {}

  void enter(const callgraph::Call& /*call*/) override { open_.emplace_back(); }
  void arguments(const callgraph::NamedValues& values) override { results(values); }
  void results(const callgraph::NamedValues& values) override;
  void text(callgraph::FunctionId name, const callgraph::Value& text,
            callgraph::Nanoseconds at) override;

  // In place of `leave`. Null if the call has none.
  std::shared_ptr<const std::string> take();

 private:
  const callgraph::FunctionTable& names_;
  std::vector<std::string> open_;
};

}  // namespace ticktree::report
