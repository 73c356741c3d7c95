// Finds single calls of a function on the timeline, and replays what happened within one.
// A call inside another of the same function is part of that one.
#pragma once

#include <utility>
#include <vector>

#include "callgraph/replay/timeline.h"

namespace ticktree::callgraph {

struct FoundCall {
  ThreadInfo thread;
  Call call;
  std::uint64_t ordinal = 0;  // Among its thread's calls of the function.
  std::vector<std::pair<FunctionId, format::Number>> values;  // The first few logged within it.

  // Includes the part whose events were not kept, if there is one.
  Nanoseconds duration_ns() const { return call.duration_ns + call.earlier_ns; }
};

// Passes on to `inner` what lies within each call of the functions that `wants` picks.
class CallFilter : public TimelineVisitor {
 public:
  CallFilter(std::vector<FunctionId> functions, TimelineVisitor& inner)
      : functions_(std::move(functions)), inner_(inner) {}

  bool begin_thread(const LoadedProcess& process, const ThreadInfo& thread) override;
  void enter(const Call& call) override;
  void leave(const Call& call) override;
  void value(FunctionId name, format::Number number, Nanoseconds at) override;
  void marker(FunctionId name, std::int32_t color, Nanoseconds at) override;
  void other(const AnyEvent& event, Nanoseconds at) override;

 protected:
  virtual bool wants(const FoundCall& /*begun*/) { return true; }
  virtual void ended(const FoundCall& /*call*/) {}

  FoundCall current_;

 private:
  std::vector<FunctionId> functions_;
  TimelineVisitor& inner_;
  bool is_inside_ = false;
  bool is_wanted_ = false;
};

// Slowest first. A `count` of 0 is all.
std::vector<FoundCall> find_slowest(Recording& recording, const Query& query,
                                    const std::vector<FunctionId>& functions, std::size_t count);

// The call itself, and all within it.
void replay_call(Recording& recording, const Query& query, const std::vector<FunctionId>& functions,
                 const FoundCall& found, TimelineVisitor& visitor);

}  // namespace ticktree::callgraph
