#include "callgraph/replay/timeline.h"

#include <algorithm>

#include "callgraph/replay/stream_tree.h"
#include "trace/error.h"

namespace ticktree::callgraph {
namespace {

// A visitor of the decoder that turns its words into the calls that the query shows.
class CallBuilder {
 public:
  CallBuilder(const LoadedProcess& process, TimelineVisitor& visitor)
      : process_(process),
        visitor_(visitor),
        clock_{process.cost_model()},
        origin_(process.moment_of(process.process.header.started.ticks)) {
    frames_.push_back({});
  }

  void jump_to(std::uint64_t ticks) { now_ = ticks; }
  void advance(std::uint64_t ticks) {
    now_ += ticks;
    clock_.advance(ticks);
  }
  void overhead(std::uint64_t ticks) {
    now_ += ticks;
    clock_.overhead(ticks);
  }
  void enter(std::uint32_t site) {
    clock_.enter();
    push(site, false, 0);
  }
  void tally(std::uint32_t /*site*/) { clock_.tally(); }
  void resume(std::uint32_t site, std::uint64_t age) { push(site, true, age); }

  void leave(format::Code how) {
    clock_.leave(how);
    const bool is_shown = frames_.back().is_shown;
    frames_.pop_back();
    if (!is_shown) return;
    Open& open = calls_.back();
    open.call.end = is_closing                ? Call::End::kOpen
                    : how == format::kExit    ? Call::End::kReturned
                    : how == format::kSuspend ? Call::End::kSuspended
                                              : Call::End::kRepaired;
    open.call.end_ns = now_ns();
    open.call.duration_ns =
        process_.to_ns(static_cast<double>(format::whole_ticks(clock_.now - open.entered)));
    visitor_.leave(open.call);
    calls_.pop_back();
  }

  void on(const format::event::Marker& marker) {
    visitor_.marker(process_.function_of(marker.site), marker.color, now_ns());
  }
  void on(const format::event::Value& value) {
    if (process_.is_collected(frames_.back().state))
      visitor_.value(process_.function_of(value.site), {value.type, value.bits}, now_ns());
  }
  template <typename Event>
  void on(const Event& event) {
    visitor_.other(event, now_ns());
  }

  Nanoseconds now_ns() const {
    return origin_ + process_.to_ns(static_cast<double>(
                         static_cast<std::int64_t>(now_ - process_.process.header.started.ticks)));
  }

  bool is_closing = false;

 private:
  struct Frame {
    RuleState state = 0;
    bool is_shown = false;
  };
  struct Open {
    Call call;
    std::uint64_t entered;
  };

  void push(std::uint32_t site, bool is_resumed, std::uint64_t age) {
    const RuleState state = process_.state_below(frames_.back().state, site);
    // Where collection starts off, the time between collected calls is not shown as a call.
    const FunctionId above = !calls_.empty()            ? calls_.back().call.function
                             : process_.is_collected(0) ? FunctionTable::kRoot
                                                        : FunctionTable::kUncollected;
    const std::optional<FunctionId> shown = process_.shown_as(site, state, above);
    frames_.push_back({state, shown.has_value()});
    if (!shown) return;
    Call call = {*shown, site, static_cast<std::uint32_t>(calls_.size()), is_resumed, now_ns()};
    if (age) call.earlier_ns = process_.to_ns(static_cast<double>(age - 1));
    calls_.push_back({call, clock_.now});
    visitor_.enter(calls_.back().call);
  }

  const LoadedProcess& process_;
  TimelineVisitor& visitor_;
  format::CorrectedClock clock_;
  Nanoseconds origin_;
  std::uint64_t now_ = 0;
  std::vector<Frame> frames_;
  std::vector<Open> calls_;
};

}  // namespace

struct ThreadReplay::State {
  const LoadedProcess& process;
  const trace::Stream& stream;
  TimelineVisitor& visitor;
  CallBuilder builder;
  std::optional<Window<CallBuilder>> window;
  std::unique_ptr<trace::ChunkReader> reader;
  StreamCursor cursor;
  std::size_t next = 0;
  bool is_done = false;
  trace::Diagnostics diagnostics;

  template <typename Visitor>
  void feed(const Events& events, Visitor& target) {
    if (cursor.has_started && !cursor.continues_with(events)) {
      cursor.decoder.unwind(format::kSuspend, target);
      visitor.gap();
    }
    cursor.feed(events, process.site_count(), target);
  }

  template <typename Visitor>
  void close(Visitor& target) {
    // Totals that reach further mean that the thread went on without a timeline.
    const bool went_on =
        !stream.totals.empty() && stream.totals[0].header.sequence > cursor.next_sequence;
    if (!went_on) cursor.run_out(process.end_ticks(), target);
    builder.is_closing = !went_on;
    cursor.decoder.unwind(format::kSuspend, target);
  }
};

ThreadReplay::ThreadReplay(const LoadedProcess& process, std::uint32_t stream,
                           TimelineVisitor& visitor)
    : state_(std::make_unique<State>(
          State{process, process.process.streams[stream], visitor, {process, visitor}})) {
  if (process.query.has_window())
    state_->window.emplace(state_->builder, process.from_ticks(), process.to_ticks());
  state_->is_done = !has_timeline(process.process);
}

ThreadReplay::~ThreadReplay() = default;

void ThreadReplay::ignore_window() { state_->window.reset(); }

void ThreadReplay::keep_last(std::size_t chunks) {
  state_->next = state_->stream.events.size() - std::min(chunks, state_->stream.events.size());
}

bool ThreadReplay::step() {
  State& state = *state_;
  if (state.is_done) return false;
  if (state.next == state.stream.events.size() || (state.window && state.window->is_past())) {
    state.window ? state.close(*state.window) : state.close(state.builder);
    state.is_done = true;
    state.reader.reset();
    return false;
  }
  if (!state.reader)
    state.reader = std::make_unique<trace::ChunkReader>(state.process.process.path);
  if (const auto events = Events::read(*state.reader, state.stream.events[state.next++])) {
    state.window ? state.feed(*events, *state.window) : state.feed(*events, state.builder);
  } else {
    state.diagnostics.add(trace::Diagnostic::kDamagedChunks);
  }
  return true;
}

Nanoseconds ThreadReplay::now_ns() const { return state_->builder.now_ns(); }

const trace::Diagnostics& ThreadReplay::diagnostics() const { return state_->diagnostics; }

void require_timeline(const Recording& recording) {
  if (!recording.has_timeline())
    throw Error(
        "a summary keeps totals, and no single calls. Record with --mode trace or flight, or with "
        "--keep-slowest.");
}

trace::Diagnostics replay(Recording& recording, const Query& query, TimelineVisitor& visitor) {
  trace::Diagnostics diagnostics = recording.damage;
  WorkCounter work(recording);
  for (std::uint32_t index = 0; index < recording.processes.size(); ++index) {
    const LoadedProcess loaded = LoadedProcess::with_names(recording, query, index);
    if (!loaded.is_selected()) continue;
    diagnostics.add(loaded.diagnostics);
    for (std::uint32_t stream = 0;
         has_timeline(loaded.process) && stream < loaded.process.streams.size(); ++stream) {
      const ThreadInfo thread = identify_thread(loaded, stream);
      if (!loaded.selects(thread) || !visitor.begin_thread(loaded, thread)) continue;
      ThreadReplay cursor(loaded, stream, visitor);
      while (!visitor.has_seen_enough() && cursor.step()) work.count_chunk();
      visitor.end_thread();
      diagnostics.add(cursor.diagnostics());
    }
  }
  return diagnostics;
}

}  // namespace ticktree::callgraph
