// Perfetto's native trace: track events, with one packet sequence for each thread.
#include <fmt/format.h>

#include <map>
#include <set>
#include <utility>

#include "callgraph/replay/loaded_process.h"
#include "callgraph/replay/timeline.h"
#include "report/exports/exports.h"
#include "report/exports/protobuf.h"
#include "report/style/labels.h"
#include "report/style/value_text.h"
#include "trace/error.h"

namespace ticktree::report {
namespace {

using callgraph::FunctionId;
using callgraph::Nanoseconds;

// Perfetto drops a slice below its 512th level, and lets that slice's end close another. Instants
// take a level too, so the last is kept for them.
constexpr std::size_t kDeepestSlice = 511;

// Field numbers, and the values of enumerations.
constexpr unsigned kTracePacket = 1;
struct Packet {
  enum { kTimestamp = 8, kSequence = 10, kEvent, kInterned, kFlags, kDefaults = 59, kTrack };
  enum { kClearsState = 1, kNeedsState = 2 };
};
struct Defaults {
  enum { kEvent = 11 };
};
struct Event {
  enum {
    kAnnotation = 4,
    kType = 9,
    kNameId,
    kTrack,
    kCategory = 22,
    kName,
    kInteger = 30,
    kReal = 44
  };
  enum { kBegin = 1, kEnd, kInstant, kCounter };
};
struct Annotation {
  enum { kBoolean = 2, kUnsigned, kSigned, kReal, kText, kPointer, kName = 10 };
};
struct Interned {
  enum { kEventName = 2 };
};
struct EventName {
  enum { kId = 1, kName };
};
struct Track {
  enum { kId = 1, kName, kProcess, kThread, kParent, kCounter = 8 };
};
struct Process {
  enum { kPid = 1, kName = 6 };
};
struct Thread {
  enum { kPid = 1, kTid, kName = 5 };
};

class PerfettoWriter : public callgraph::TimelineVisitor {
 public:
  PerfettoWriter(const callgraph::Profile& profile, std::ostream& out)
      : profile_(profile), out_(out) {}

  bool begin_thread(const callgraph::LoadedProcess& process,
                    const callgraph::ThreadInfo& thread) override {
    process_ = &process;
    open_.assign(1, {});
    depth_ = 0;
    ++sequence_;
    named_.clear();
    const std::uint64_t track = ++tracks_;
    emit(packet_.clear()
             .number(Packet::kFlags, Packet::kClearsState)
             .message(Packet::kDefaults,
                      Message().message(Defaults::kEvent, Message().number(Event::kTrack, track))));
    enter_process(thread.process);
    describe(Message()
                 .number(Track::kId, track)
                 .message(Track::kThread, Message()
                                              .number(Thread::kPid, pid_)
                                              .number(Thread::kTid, thread.thread_id)
                                              .text(Thread::kName, thread.name)));
    return true;
  }

  void enter(const callgraph::Call& call) override {
    open_.push_back({.is_collected = call.function != callgraph::FunctionTable::kUncollected});
    if (!descend()) return;
    start_named(Event::kBegin, call.function);
    if (call.is_resumed) event_.text(Event::kCategory, "resumed");
    emit_event(call.begin_ns);
  }

  void leave(const callgraph::Call& call) override {
    end_line(call.end_ns);
    const Open ended = std::move(open_.back());
    open_.pop_back();
    if (!ascend()) {
      open_.back().blocked_ns += ended.blocked_ns;
      open_.back().preempted_ns += ended.preempted_ns;
      return;
    }
    start(Event::kEnd);
    if (ended.blocked_ns) annotate("self_blocked_ns", ended.blocked_ns);
    if (ended.preempted_ns) annotate("self_preempted_ns", ended.preempted_ns);
    for (const callgraph::NamedValue& named : ended.data) annotate(named);
    emit_event(call.end_ns);
  }

  // Perfetto joins what a slice's two ends say.
  void arguments(const callgraph::NamedValues& values) override { results(values); }
  void results(const callgraph::NamedValues& values) override {
    open_.back().data.insert(open_.back().data.end(), values.begin(), values.end());
  }

  void text(FunctionId name, const callgraph::Value& text, Nanoseconds at) override {
    start_named(Event::kInstant, name);
    event_.text(Event::kCategory, "text");
    annotate({name, text});
    emit_event(at);
  }

  void other(const callgraph::AnyEvent& event, Nanoseconds at) override {
    if (const auto* off = std::get_if<format::event::OffCpu>(&event)) {
      open_.back().blocked_ns += off->blocked_ns;
      open_.back().preempted_ns += off->preempted_ns;
    } else if (const auto* block = std::get_if<format::event::BasicBlock>(&event)) {
      if (open_.size() > 1 && open_.back().is_collected) begin_line(block->site, at);
    } else if (const auto* access = std::get_if<format::event::FileAccess>(&event)) {
      start(Event::kInstant);
      event_.text(Event::kName, process_->journal.sites[access->path].name)
          .text(Event::kCategory, "file");
      if (access->has_failed) annotate("failed", 1);
      if (access->bytes) annotate("bytes", access->bytes);
      emit_event(at);
    }
  }

  void marker(FunctionId name, std::int32_t color, Nanoseconds at) override {
    start_named(Event::kInstant, name);
    event_.text(Event::kCategory, "marker");
    if (color >= 0) {
      event_.message(Event::kAnnotation,
                     Message()
                         .text(Annotation::kName, "color")
                         .text(Annotation::kText, fmt::format("#{:06x}", color)));
    }
    emit_event(at);
  }

  void value(FunctionId name, format::Number number, Nanoseconds at) override {
    count(profile_.function(name).name, number.to_double(), at);
  }

  void count_heap(const callgraph::HeapProfile& heap) {
    for (const callgraph::HeapProcess& process : heap.processes) {
      enter_process(process.process);
      for (const auto& [at, bytes] : process.live)
        count("Live heap (bytes)", static_cast<double>(bytes), at);
      for (const auto& [at, bytes] : process.resident)
        count("Resident size (bytes)", static_cast<double>(bytes), at);
    }
  }

  void count(const std::string& name, double value, Nanoseconds at) {
    std::uint64_t& track = counters_[{process_track_, name}];
    if (track == 0) {
      track = ++tracks_;
      describe(Message()
                   .number(Track::kId, track)
                   .number(Track::kParent, process_track_)
                   .text(Track::kName, name)
                   .message(Track::kCounter, {}));
    }
    start(Event::kCounter);
    event_.number(Event::kTrack, track).real(Event::kReal, value);
    emit_event(at);
  }

  void enter_process(std::uint32_t index) {
    const auto [entry, is_new] = processes_.try_emplace(index);
    if (is_new) {
      const callgraph::ProcessInfo& process = profile_.processes.at(index);
      // Perfetto would merge processes that share a pid, as they can across an exec, hosts or
      // traces.
      std::uint32_t pid = process.pid;
      while (!pids_.insert(pid).second) pid += 10'000'000;
      entry->second = {++tracks_, pid};
      describe(
          Message()
              .number(Track::kId, tracks_)
              .message(Track::kProcess,
                       Message().number(Process::kPid, pid).text(Process::kName, process.program)));
    }
    std::tie(process_track_, pid_) = entry->second;
  }

  void flush() {
    if (!(out_ << trace_.bytes()))
      throw Error("the output could not be written. Is the disk full?");
    trace_.clear();
  }

  std::uint64_t too_deep() const { return too_deep_; }

 private:
  struct Open {
    bool is_collected = false;
    bool is_on_line = false;
    std::uint64_t blocked_ns = 0;
    std::uint64_t preempted_ns = 0;
    callgraph::NamedValues data;
  };

  // These two follow the depth of slices, and return whether the slice is shallow enough to write.
  bool descend() {
    if (++depth_ > kDeepestSlice) ++too_deep_;
    return depth_ <= kDeepestSlice;
  }
  bool ascend() { return depth_-- <= kDeepestSlice; }

  // A basic block is a slice inside its call, and around the calls that it makes.
  void begin_line(std::uint32_t site, Nanoseconds at) {
    end_line(at);
    open_.back().is_on_line = true;
    if (!descend()) return;
    start_interned(Event::kBegin, 2 * std::uint64_t{site} + 2, [&] {
      return place_of({.module = "(no line known)",
                       .file = process_->call_file(site),
                       .line = process_->call_line(site)});
    });
    event_.text(Event::kCategory, "line");
    emit_event(at);
  }

  void end_line(Nanoseconds at) {
    if (!std::exchange(open_.back().is_on_line, false) || !ascend()) return;
    start(Event::kEnd);
    emit_event(at);
  }

  void start(unsigned type) {
    packet_.clear();
    // All but counters rely on the sequence's default track.
    if (type != Event::kCounter) packet_.number(Packet::kFlags, Packet::kNeedsState);
    event_.clear().number(Event::kType, type);
  }

  void annotate(std::string_view name, std::uint64_t number) {
    event_.message(Event::kAnnotation,
                   Message().text(Annotation::kName, name).number(Annotation::kUnsigned, number));
  }

  void annotate(const callgraph::NamedValue& named) {
    using Type = callgraph::Value::Type;
    const callgraph::Value& value = named.value;
    Message annotation;
    annotation.text(Annotation::kName, profile_.function(named.name).name);
    if (value.type == Type::kSigned) {
      annotation.number(Annotation::kSigned, value.bits);
    } else if (value.type == Type::kUnsigned) {
      annotation.number(Annotation::kUnsigned, value.bits);
    } else if (value.type == Type::kBoolean) {
      annotation.number(Annotation::kBoolean, value.bits);
    } else if (value.type == Type::kPointer) {
      annotation.number(Annotation::kPointer, value.bits);
    } else if (value.type == Type::kFloat) {
      annotation.real(Annotation::kReal, format::double_from_bits(value.bits));
    } else {
      annotation.text(Annotation::kText, value.type == Type::kText
                                             ? value.text + (value.is_cut ? "..." : "")
                                             : value_text(value));
    }
    event_.message(Event::kAnnotation, annotation);
  }

  void start_named(unsigned type, FunctionId function) {
    start_interned(type, 2 * std::uint64_t{function} + 1,
                   [&] { return profile_.function(function).name; });
  }

  // Odd ids are functions', and even ones lines'.
  template <typename GetName>
  void start_interned(unsigned type, std::uint64_t id, const GetName& get_name) {
    start(type);
    event_.number(Event::kNameId, id);
    if (id >= named_.size()) named_.resize(id + 1);
    if (named_[id]) return;
    named_[id] = true;
    packet_.message(
        Packet::kInterned,
        Message().message(Interned::kEventName,
                          Message().number(EventName::kId, id).text(EventName::kName, get_name())));
  }

  void emit_event(Nanoseconds at) {
    emit(
        packet_.number(Packet::kTimestamp, static_cast<std::uint64_t>(std::max<Nanoseconds>(at, 0)))
            .message(Packet::kEvent, event_));
  }

  void describe(const Message& track) { emit(packet_.clear().message(Packet::kTrack, track)); }

  void emit(Message& packet) {
    trace_.message(kTracePacket, packet.number(Packet::kSequence, sequence_));
    if (trace_.bytes().size() > 1 << 16) flush();
  }

  const callgraph::Profile& profile_;
  const callgraph::LoadedProcess* process_ = nullptr;
  std::vector<Open> open_;  // The thread itself, and then its calls.
  std::size_t depth_ = 0;   // In slices, of calls and of lines.
  std::uint64_t too_deep_ = 0;
  std::ostream& out_;
  Message trace_, packet_, event_;  // Reused, as there are two events for every call.
  std::uint32_t sequence_ = 1;
  std::uint64_t tracks_ = 0;
  std::uint64_t process_track_ = 0;
  std::uint32_t pid_ = 0;
  std::vector<bool> named_;
  std::map<std::uint32_t, std::pair<std::uint64_t, std::uint32_t>> processes_;
  std::set<std::uint32_t> pids_;
  std::map<std::pair<std::uint64_t, std::string>, std::uint64_t> counters_;
};

}  // namespace

void write_perfetto(const Job& job, std::ostream& out) {
  callgraph::require_timeline(job.recording);
  PerfettoWriter writer(job.profile, out);
  callgraph::replay(job.recording, job.query, writer);
  if (job.profile.heap) writer.count_heap(*job.profile.heap);
  writer.flush();
  if (job.left_out) job.left_out->add(format::Diagnostic::kSlicesTooDeep, writer.too_deep());
}

}  // namespace ticktree::report
