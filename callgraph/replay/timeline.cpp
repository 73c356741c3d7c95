#include "callgraph/replay/timeline.h"

#include <algorithm>

#include "callgraph/replay/threads.h"
#include "callgraph/replay/windowed_cursor.h"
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

  void on(const format::event::Skipped& hooks) {
    clock_.skip(hooks.entries, hooks.exits, hooks.tallies);
    visitor_.other(hooks, now_ns());
  }
  void on(const format::event::Marker& marker) {
    visitor_.marker(process_.function_of(marker.site), marker.color, now_ns());
  }
  void on(const format::event::Value& value) {
    if (process_.is_collected(frames_.back().state))
      visitor_.value(process_.function_of(value.site), {value.type, value.bits}, now_ns());
  }
  void on(const format::event::Arguments& words) {
    if (decode(words, &Open::has_arguments)) visitor_.arguments(values_);
  }
  void on(const format::event::Result& words) {
    if (decode(words, &Open::has_results)) visitor_.results(values_);
  }
  void on(const format::event::LoggedText& words) {
    if (!shows_data_ || !process_.is_collected(frames_.back().state)) return;
    format::PayloadReader in(words);
    const std::uint32_t site = format::known_site(in.id(), process_.site_count());
    visitor_.text(process_.function_of(site), read_text(in), now_ns());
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
    std::uint32_t site = 0;
    RuleState state = 0;
    bool is_shown = false;
  };
  struct Open {
    Call call;
    std::uint64_t entered;
    bool has_arguments = false;
    bool has_results = false;
  };

  // False unless the top frame is the innermost call that is shown, or a variant that it went on
  // in.
  bool decode(format::PayloadWords words, bool Open::*has_them) {
    const Frame& top = frames_.back();
    if (calls_.empty() || calls_.back().*has_them || !process_.is_collected(top.state) ||
        !(top.is_shown || (process_.continues(top.site, frames_.end()[-2].site) &&
                           process_.function_of(top.site) == calls_.back().call.function)))
      return false;
    process_.payloads.decode(words, values_);
    return calls_.back().*has_them = !values_.empty();
  }

  void push(std::uint32_t site, bool is_resumed, std::uint64_t age) {
    const RuleState state = process_.state_below(frames_.back().state, site);
    // Where collection starts off, the time between collected calls is not shown as a call.
    const FunctionId above = !calls_.empty()            ? calls_.back().call.function
                             : process_.is_collected(0) ? FunctionTable::kRoot
                                                        : FunctionTable::kUncollected;
    const std::optional<FunctionId> shown =
        process_.shown_as(site, frames_.back().site, state, above);
    frames_.push_back({site, state, shown.has_value()});
    if (!shown) return;
    Call call = {*shown, site, static_cast<std::uint32_t>(calls_.size()), is_resumed, now_ns()};
    call.has_entry = !is_resumed || age;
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
  const bool shows_data_ = process_.shows_data();
  NamedValues values_;
};

}  // namespace

struct CallFeed::State {
  State(const LoadedProcess& loaded, std::uint32_t number, TimelineVisitor& target,
        std::optional<TickRange> window)
      : process(loaded),
        stream(loaded.process.streams[number]),
        visitor(target),
        builder(loaded, target),
        cursor(builder, window) {}

  const LoadedProcess& process;
  const trace::Stream& stream;
  TimelineVisitor& visitor;
  CallBuilder builder;
  WindowedCursor<CallBuilder> cursor;
};

CallFeed::CallFeed(const LoadedProcess& process, std::uint32_t stream, TimelineVisitor& visitor,
                   std::optional<TickRange> window)
    : state_(std::make_unique<State>(process, stream, visitor, window)) {}

CallFeed::~CallFeed() = default;

bool CallFeed::wants_more() const {
  return has_timeline(state_->process.process) && !state_->cursor.is_past_window() &&
         !state_->visitor.has_seen_enough();
}

void CallFeed::feed(const Events& events) {
  auto& cursor = state_->cursor;
  if (cursor.has_started && !cursor.continues_with(events)) {
    cursor.unwind(format::kSuspend);
    state_->visitor.gap();
  }
  cursor.feed(events, state_->process.site_count());
}

void CallFeed::close() {
  auto& cursor = state_->cursor;
  const std::vector<trace::Chunk>& totals = state_->stream.totals;
  // Totals that reach further mean that the thread went on without a timeline.
  const bool went_on = !totals.empty() && totals[0].header.sequence > cursor.next_sequence;
  if (!went_on) cursor.run_out(state_->process.end_ticks());
  state_->builder.is_closing = !went_on;
  cursor.unwind(format::kSuspend);
}

void CallFeed::close_after(std::uint32_t sequence) {
  state_->cursor.next_sequence = sequence + 1;
  close();
}

void CallFeed::drain(StreamReader& reader, WorkCounter* work) {
  while (!reader.at_end() && wants_more()) {
    if (const std::optional<Events> events = reader.next()) feed(*events);
    if (work) work->count_chunk();
  }
  if (!state_->visitor.has_seen_enough()) close();
}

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
      StreamReader reader(loaded.process, stream);
      reader.seek(loaded.from_ticks());
      CallFeed(loaded, stream, visitor, loaded.window()).drain(reader, &work);
      visitor.end_thread();
      diagnostics.add(reader.diagnostics);
    }
  }
  return diagnostics;
}

}  // namespace ticktree::callgraph
