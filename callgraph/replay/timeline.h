// Replays calls in the order in which they happened, in bounded memory. The query's rules, folding,
// filters and window apply just as they do to a profile.
#pragma once

#include <memory>
#include <string>
#include <variant>

#include "callgraph/replay/recording.h"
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
  // `color` is 0xRRGGBB, or negative for none.
  virtual void marker(FunctionId /*name*/, std::int32_t /*color*/, Nanoseconds /*at*/) {}
  // Every event that is neither a call, a value nor a marker.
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

// One thread, a chunk at a time, for those who interleave several or need only a part.
class ThreadReplay {
 public:
  ThreadReplay(const LoadedProcess& process, std::uint32_t stream, TimelineVisitor& visitor);
  ~ThreadReplay();

  // Replays the whole thread, whatever the query. Before the first step.
  void ignore_window();
  // Starts with the last `chunks` chunks. Before the first step.
  void keep_last(std::size_t chunks);
  // False at the end, once the calls that were still open have been closed.
  bool step();
  Nanoseconds now_ns() const;
  const trace::Diagnostics& diagnostics() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// A number and its unit: "1.5s", "200 ms".
std::optional<Nanoseconds> parse_duration(std::string_view text);

// "1.5s" and "200ms" are times on the timeline. Anything else names a marker: its first
// occurrence at or after `not_before`, or as "NAME#3" its third. Throws if there is none.
Nanoseconds find_moment(Recording& recording, const std::string& text, Nanoseconds not_before);

}  // namespace ticktree::callgraph
