// The end of each thread, the dying one first, under the calls that were open around it.
#include <algorithm>
#include <deque>

#include "callgraph/replay/threads.h"
#include "report/text/call_printer.h"

namespace ticktree::report {
namespace {

using callgraph::Call;
using callgraph::FunctionId;
using callgraph::Nanoseconds;

// Keeps the events from the `count`th last call on.
class Tail : public callgraph::TimelineVisitor {
 public:
  explicit Tail(std::size_t count) : count_(count) {}

  void enter(const Call& call) override {
    add({Event::kEnter, call}, call.begin_ns);
    calls_ += !call.is_resumed;
    while (calls_ > count_ || (calls_ == count_ && !starts_with_call())) drop_first();
  }
  void leave(const Call& call) override {
    is_open |= call.end == Call::End::kOpen;
    add({Event::kLeave, call}, call.end == Call::End::kOpen ? last_ns : call.end_ns);
  }
  void value(FunctionId name, format::Number number, Nanoseconds at) override {
    add({Event::kValue, {.function = name, .begin_ns = at}, number}, at);
  }
  void arguments(const callgraph::NamedValues& values) override {
    add({Event::kArguments, {}, {}, values}, last_ns);
  }
  void results(const callgraph::NamedValues& values) override {
    add({Event::kResults, {}, {}, values}, last_ns);
  }
  void text(FunctionId name, const callgraph::Value& text, Nanoseconds at) override {
    add({Event::kText, {.begin_ns = at}, {}, {{name, text}}}, at);
  }
  void marker(FunctionId name, std::int32_t /*color*/, Nanoseconds at) override {
    add({Event::kMarker, {.function = name, .begin_ns = at}}, at);
  }
  void gap() override { add({Event::kGap}, last_ns); }

  bool is_full() const { return calls_ == count_; }

  void print(CallPrinter& printer) const {
    for (const Event& open : around_) {
      printer.enter(open.call);
      if (!open.values.empty()) printer.arguments(open.values);
    }
    if (has_dropped_) printer.remark("...");
    for (const Event& event : events_) {
      switch (event.type) {
        case Event::kEnter:
          printer.enter(event.call);
          break;
        case Event::kLeave:
          printer.leave(event.call);
          break;
        case Event::kValue:
          printer.value(event.call.function, event.number, event.call.begin_ns);
          break;
        case Event::kArguments:
          printer.arguments(event.values);
          break;
        case Event::kResults:
          printer.results(event.values);
          break;
        case Event::kText:
          printer.text(event.values[0].name, event.values[0].value, event.call.begin_ns);
          break;
        case Event::kMarker:
          printer.marker(event.call.function, -1, event.call.begin_ns);
          break;
        case Event::kGap:
          printer.gap();
          break;
      }
    }
  }

  Nanoseconds last_ns = 0;
  bool is_open = false;

 private:
  struct Event {
    enum Type { kEnter, kLeave, kArguments, kResults, kValue, kText, kMarker, kGap } type;
    Call call;
    format::Number number{};
    callgraph::NamedValues values;
  };

  bool starts_with_call() const {
    return events_.front().type == Event::kEnter && !events_.front().call.is_resumed;
  }

  void add(const Event& event, Nanoseconds at) {
    constexpr std::size_t kMostOtherEvents = 1U << 20;
    events_.push_back(event);
    last_ns = at;
    if (events_.size() > 2 * calls_ + kMostOtherEvents) drop_first();
  }

  void drop_first() {
    const Event& event = events_.front();
    calls_ -= starts_with_call();
    if (event.type == Event::kEnter) around_.push_back(event);
    if (event.type == Event::kArguments) around_.back().values = event.values;
    if (event.type == Event::kLeave) around_.pop_back();
    has_dropped_ |= event.type != Event::kEnter && event.type != Event::kArguments;
    events_.pop_front();
  }

  std::size_t count_;
  std::size_t calls_ = 0;
  bool has_dropped_ = false;
  std::vector<Event> around_;
  std::deque<Event> events_;
};

struct Ending {
  callgraph::ThreadInfo thread;
  Tail tail;
};

// Reads twice as many chunks from the end each time, until they hold enough calls.
Tail read_tail(const callgraph::LoadedProcess& process, std::uint32_t stream, std::size_t count,
               trace::Diagnostics& diagnostics) {
  for (std::size_t chunks = 2;; chunks *= 2) {
    Tail tail(count);
    callgraph::StreamReader reader(process.process, stream);
    reader.seek_to_last(chunks);
    callgraph::CallFeed(process, stream, tail, process.window()).drain(reader);
    if (!tail.is_full() && chunks < process.process.streams[stream].events.size()) continue;
    diagnostics.add(reader.diagnostics);
    return tail;
  }
}

std::vector<std::uint32_t> dying_first(const callgraph::Recording& recording,
                                       const callgraph::Query& query) {
  std::vector<std::uint32_t> dying;
  std::vector<std::uint32_t> others;
  for (std::uint32_t index = 0; index < recording.processes.size(); ++index) {
    const callgraph::LoadedProcess process(recording, query, index);
    bool has_aborted = false;
    for (std::uint32_t stream = 0; stream < process.process.streams.size(); ++stream)
      has_aborted |= callgraph::identify_thread(process, stream).aborted;
    (has_aborted ? dying : others).push_back(index);
  }
  dying.insert(dying.end(), others.begin(), others.end());
  return dying;
}

}  // namespace

trace::Diagnostics write_last_calls(callgraph::Recording& recording, const callgraph::Query& query,
                                    std::size_t count, const ViewOptions& options,
                                    std::ostream& out) {
  callgraph::require_timeline(recording);
  trace::Diagnostics diagnostics = recording.damage;
  CallPrinter printer(recording, options, out);
  for (const std::uint32_t index : dying_first(recording, query)) {
    const auto process = callgraph::LoadedProcess::with_names(recording, query, index);
    if (!process.is_selected()) continue;
    diagnostics.add(process.diagnostics);
    std::vector<Ending> endings;
    for (std::uint32_t stream = 0; stream < process.process.streams.size(); ++stream) {
      const callgraph::ThreadInfo thread = callgraph::identify_thread(process, stream);
      if (process.selects(thread))
        endings.push_back({thread, read_tail(process, stream, count, diagnostics)});
    }
    std::ranges::stable_sort(endings, {}, [](const Ending& ending) {
      return std::tuple(!ending.thread.aborted, !ending.tail.is_open, -ending.tail.last_ns);
    });
    for (const Ending& ending : endings) {
      const bool is_guess = &ending == endings.data() && ending.tail.is_open && endings.size() > 1;
      printer.thread_remark = ending.thread.aborted ? ": ended the process"
                              : is_guess            ? ": the last to be active"
                                                    : "";
      printer.begin_thread(process, ending.thread);
      ending.tail.print(printer);
    }
  }
  return diagnostics;
}

}  // namespace ticktree::report
