// Picks single calls of a function out of a replay, each with its arguments and values. A call
// inside another of the same function is part of that one.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "callgraph/answers/handles.h"
#include "callgraph/rules/condition.h"

namespace ticktree::callgraph {

struct FoundCall {
  ThreadInfo thread;
  Call call;
  std::uint64_t ordinal = 0;  // Among its thread's calls of the function.
  NamedValues arguments;      // Its own, and then those of the calls that made its handles.
  NamedValues results;
  NamedValues values;   // Logged within it: the first of each name.
  NamedValues context;  // Of the calls within it, and else of those around it.

  // Includes the part whose events were not kept, if there is one.
  Nanoseconds duration_ns() const { return call.duration_ns + call.earlier_ns; }
  const Value* find(FunctionId name) const;  // In the order above; or null.
  bool is(const FoundCall& other) const;
};

// The argument, result or logged value that a user means. Throws if the trace has none.
FunctionId find_value_name(Recording& recording, const Query& query, const std::string& name);

struct NamedCondition {
  FunctionId name;
  Condition condition;
};

std::vector<NamedCondition> read_conditions(Recording& recording, const Query& query,
                                            const std::vector<std::string>& texts);

struct CallChoice {
  std::vector<FunctionId> functions;
  std::vector<NamedCondition> conditions;
  std::vector<FunctionId> asked_names;  // These are looked for around a call too.
  Handles handles;

  bool admits(const FoundCall& ended) const;
};

// Passes on to `inner` what lies within each call of the functions that `wants` picks.
class CallFilter : public TimelineVisitor {
 public:
  CallFilter(const CallChoice& choice, TimelineVisitor& inner) : choice_(choice), inner_(inner) {}
  explicit CallFilter(const CallChoice& choice) : CallFilter(choice, idle_) {}

  bool begin_thread(const LoadedProcess& process, const ThreadInfo& thread) override;
  void enter(const Call& call) override;
  void leave(const Call& call) override;
  void arguments(const NamedValues& values) override;
  void results(const NamedValues& values) override;
  void value(FunctionId name, format::Number number, Nanoseconds at) override;
  void text(FunctionId name, const Value& text, Nanoseconds at) override;
  void marker(FunctionId name, std::int32_t color, Nanoseconds at) override;
  void other(const AnyEvent& event, Nanoseconds at) override;

 protected:
  virtual bool wants(const FoundCall& /*begun*/) { return true; }
  virtual void ended(const FoundCall& /*call*/) {}  // Whether or not the choice admits it.

  const CallChoice& choice_;

 private:
  bool is_in_call_itself() const { return is_wanted_ && depth_ == current_.call.depth + 1; }
  void note_around(const NamedValue& named);

  inline static TimelineVisitor idle_;
  TimelineVisitor& inner_;
  FoundCall current_;
  std::size_t depth_ = 0;                                   // How many calls are open.
  std::vector<std::pair<std::size_t, NamedValue>> around_;  // With their calls' depths.
  bool is_inside_ = false;
  bool is_wanted_ = false;
};

}  // namespace ticktree::callgraph
