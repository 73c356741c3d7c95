#include "callgraph/answers/matching_calls.h"

#include <algorithm>

namespace ticktree::callgraph {
namespace {

// Whether a call matches is known only at its end. So one replay marks them, a bit for each call in
// the order of their entries, and a second passes them on.
class MatchMarker : public TimelineVisitor {
 public:
  MatchMarker(const std::vector<NamedCondition>& conditions, Handles handles)
      : conditions_(conditions), handles_(std::move(handles)) {}

  bool begin_thread(const LoadedProcess& /*process*/, const ThreadInfo& thread) override {
    process_ = thread.process;
    return true;
  }
  void enter(const Call& call) override {
    open_.push_back({marks.size(), call.begin_ns});
    marks.push_back(false);
  }
  void leave(const Call& /*call*/) override {
    marks[open_.back().index] = open_.back().met.size() == conditions_.size();
    open_.pop_back();
  }
  void arguments(const NamedValues& values) override {
    results(values);
    for (const NamedValue& named : values) {
      if (const NamedValues* origin =
              handles_.origin_of(process_, named.value, open_.back().begin_ns))
        results(*origin);
    }
  }
  void results(const NamedValues& values) override {
    for (const NamedValue& named : values) test(named.name, named.value);
  }
  void value(FunctionId name, format::Number number, Nanoseconds /*at*/) override {
    test(name, Value::of(number));
  }
  void text(FunctionId name, const Value& text, Nanoseconds /*at*/) override { test(name, text); }

  std::vector<bool> marks;

 private:
  struct Open {
    std::size_t index;
    Nanoseconds begin_ns;
    std::vector<const NamedCondition*> met;
  };

  void test(FunctionId name, const Value& value) {
    if (open_.empty()) return;
    std::vector<const NamedCondition*>& met = open_.back().met;
    for (const NamedCondition& named : conditions_) {
      if (named.name == name && !std::ranges::count(met, &named) && named.condition.holds(value))
        met.push_back(&named);
    }
  }

  const std::vector<NamedCondition>& conditions_;
  Handles handles_;
  std::uint32_t process_ = 0;
  std::vector<Open> open_;
};

class MarkedCalls : public VisitorGroup {
 public:
  MarkedCalls(const std::vector<bool>& marks, TimelineVisitor& inner)
      : marks_(marks), inner_(inner) {}

  bool begin_thread(const LoadedProcess& process, const ThreadInfo& thread) override {
    return inner_.begin_thread(process, thread);
  }
  void end_thread() override { inner_.end_thread(); }
  bool has_seen_enough() const override { return inner_.has_seen_enough(); }

  void enter(const Call& call) override {
    // A trace that is still being written may have grown.
    const bool is_marked = next_ < marks_.size() && marks_[next_];
    ++next_;
    if ((depth_ || is_marked) && !depth_++) members = {&inner_};
    VisitorGroup::enter(call);
  }
  void leave(const Call& call) override {
    VisitorGroup::leave(call);
    if (depth_ && !--depth_) members.clear();
  }

 private:
  const std::vector<bool>& marks_;
  TimelineVisitor& inner_;
  std::size_t next_ = 0;
  std::size_t depth_ = 0;
};

}  // namespace

trace::Diagnostics replay_matching(Recording& recording, const Query& query,
                                   const std::vector<NamedCondition>& conditions,
                                   TimelineVisitor& visitor) {
  MatchMarker marker(conditions, Handles(recording, query));
  replay(recording, query, marker);
  MarkedCalls marked(marker.marks, visitor);
  return replay(recording, query, marked);
}

}  // namespace ticktree::callgraph
