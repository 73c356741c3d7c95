// Replays calls in the order in which they happened, in bounded memory. The query's rules, folding,
// filters and window apply just as they do to a profile.
#pragma once

#include <memory>
#include <variant>

#include "callgraph/model/value.h"
#include "callgraph/replay/recording.h"
#include "callgraph/replay/stream_reader.h"
#include "callgraph/replay/window.h"
#include "trace/format/event_types.h"

namespace ticktree::callgraph {

class LoadedProcess;

using AnyEvent = format::VisitedEvents<std::variant>;

struct Call {
  enum class End {
    kReturned,
    kRepaired,   // Left by an exception or longjmp.
    kSuspended,  // Goes on elsewhere or later: a fiber switch, a pause, a gap, the window's end.
    kOpen,       // The recording ended first.
  };

  FunctionId function = 0;
  std::uint32_t site = 0;
  std::uint32_t depth = 0;  // 0 for the outermost that is shown.
  bool is_resumed = false;  // It began earlier than `begin_ns`, and does not count as a call here.
  Nanoseconds begin_ns = 0;
  // Known on leaving:
  End end = End::kReturned;
  Nanoseconds end_ns = 0;
  Nanoseconds duration_ns = 0;  // Of this stretch, less the profiler's cost unless raw.
  Nanoseconds earlier_ns = 0;   // If resumed: from its real entry to `begin_ns`, where known.
  bool has_entry = true;        // False if it is resumed, and when it began is not known.
};

// Threads come one after another, each with its calls nested properly.
class TimelineVisitor {
 public:
  virtual ~TimelineVisitor() = default;

  // Return false to skip the thread. Its `end_ns`, `total_ns` and `calls` are not known yet.
  virtual bool begin_thread(const LoadedProcess& /*process*/, const ThreadInfo& /*thread*/) {
    return true;
  }
  virtual void enter(const Call& /*call*/) {}
  virtual void leave(const Call& /*call*/) {}
  virtual void value(FunctionId /*name*/, format::Number /*number*/, Nanoseconds /*at*/) {}
  // These two belong to the innermost open call, and each comes at most once for it: the first
  // after `enter` and the second before `leave`. Only a signal handler's calls can come in between.
  virtual void arguments(const NamedValues& /*values*/) {}
  virtual void results(const NamedValues& /*values*/) {}
  virtual void text(FunctionId /*name*/, const Value& /*text*/, Nanoseconds /*at*/) {}
  // `color` is 0xRRGGBB, or negative for none.
  virtual void marker(FunctionId /*name*/, std::int32_t /*color*/, Nanoseconds /*at*/) {}
  // Every event that is none of the above.
  virtual void other(const AnyEvent& /*event*/, Nanoseconds /*at*/) {}
  virtual void gap() {}  // Events are missing here; all calls have been suspended.
  virtual void end_thread() {}
  // Asked between chunks. If so, the rest of the thread is skipped, and its open calls never leave.
  virtual bool has_seen_enough() const { return false; }
};

// Throws if there is nothing but summaries.
void require_timeline(const Recording& recording);

// Returns what was found to be missing or damaged on the way.
trace::Diagnostics replay(Recording& recording, const Query& query, TimelineVisitor& visitor);

// Turns one thread's chunks into calls on a visitor. Whoever reads the chunks can give the same
// ones to other analyses.
class CallFeed {
 public:
  // Without a `window`, it shows all calls whatever the query's is.
  CallFeed(const LoadedProcess& process, std::uint32_t stream, TimelineVisitor& visitor,
           std::optional<TickRange> window);
  ~CallFeed();

  bool wants_more() const;
  void feed(const Events& events);
  // Ends the calls that are still open.
  void close();
  // The same, where what was fed was numbered afresh. It is told the last chunk's real number.
  void close_after(std::uint32_t sequence);

  // Feeds it the rest of `reader`, as far as it wants, and closes it unless its visitor has seen
  // enough.
  void drain(StreamReader& reader, WorkCounter* work = nullptr);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Passes all that it is told on to several visitors, so that one decoding serves them all. It does
// not pass on `begin_thread` and `end_thread`.
class VisitorGroup : public TimelineVisitor {
 public:
  void enter(const Call& call) override {
    for (TimelineVisitor* member : members) member->enter(call);
  }
  void leave(const Call& call) override {
    for (TimelineVisitor* member : members) member->leave(call);
  }
  void value(FunctionId name, format::Number number, Nanoseconds at) override {
    for (TimelineVisitor* member : members) member->value(name, number, at);
  }
  void arguments(const NamedValues& values) override {
    for (TimelineVisitor* member : members) member->arguments(values);
  }
  void results(const NamedValues& values) override {
    for (TimelineVisitor* member : members) member->results(values);
  }
  void text(FunctionId name, const Value& text, Nanoseconds at) override {
    for (TimelineVisitor* member : members) member->text(name, text, at);
  }
  void marker(FunctionId name, std::int32_t color, Nanoseconds at) override {
    for (TimelineVisitor* member : members) member->marker(name, color, at);
  }
  void other(const AnyEvent& event, Nanoseconds at) override {
    for (TimelineVisitor* member : members) member->other(event, at);
  }
  void gap() override {
    for (TimelineVisitor* member : members) member->gap();
  }

  std::vector<TimelineVisitor*> members;
};

}  // namespace ticktree::callgraph
