#include "callgraph/replay/endings.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "callgraph/replay/threads.h"
#include "callgraph/replay/timeline.h"

namespace ticktree::callgraph {
namespace {

bool is_replaced(const Recording& recording, const trace::Process& process) {
  return std::ranges::any_of(recording.processes, [&](const trace::Process& other) {
    return other.header.pid == process.header.pid &&
           other.header.parent_pid == process.header.parent_pid &&
           other.header.started_unix_ns > process.header.started_unix_ns;
  });
}

// Whether it crashed, was killed or called _exit. An exec does not count, nor does a recording that
// ended before its process did.
bool was_cut_short(const LoadedProcess& process) {
  using trace::Diagnostic;
  constexpr std::array kEndUnknown = {Diagnostic::kStillRecording, Diagnostic::kStoppedThread,
                                      Diagnostic::kTruncated};
  const auto applies = [&](Diagnostic kind) {
    return process.diagnostics.count(kind) || process.recording.damage.count(kind);
  };
  return !process.journal.properties.contains("exited") && !process.process.header.is_attached &&
         std::ranges::none_of(kEndUnknown, applies) &&
         !is_replaced(process.recording, process.process);
}

struct OpenCallFinder : TimelineVisitor {
  void enter(const Call& call) override { last_ns = call.begin_ns; }
  void leave(const Call& call) override {
    if (call.end != Call::End::kOpen) last_ns = call.end_ns;
    if (call.end != Call::End::kOpen) return;
    if (found.open.empty()) found.innermost_begin_ns = call.begin_ns - call.earlier_ns;
    found.open.push_back(call.function);
  }

  LastCalls found;
  Nanoseconds last_ns = 0;
};

std::optional<LastCalls> find_last_calls(const LoadedProcess& process) {
  std::optional<OpenCallFinder> best;
  std::size_t candidates = 0;
  for (std::uint32_t stream = 0; stream < process.process.streams.size(); ++stream) {
    OpenCallFinder finder;
    finder.found.thread = identify_thread(process, stream);
    StreamReader reader(process.process, stream);
    reader.seek_to_last(2);
    CallFeed(process, stream, finder, std::nullopt).drain(reader);
    if (finder.found.open.empty()) continue;
    ++candidates;
    if (!best || std::pair(finder.found.thread.aborted, finder.last_ns) >
                     std::pair(best->found.thread.aborted, best->last_ns))
      best = std::move(finder);
  }
  if (!best) return std::nullopt;
  best->found.is_certain = best->found.thread.aborted || candidates == 1;
  std::ranges::reverse(best->found.open);
  return std::move(best->found);
}

}  // namespace

ChildStatuses::ChildStatuses(const Recording& recording) {
  if (recording.processes.size() < 2) return;
  std::unordered_set<std::uint32_t> parents;
  for (const trace::Process& process : recording.processes)
    parents.insert(process.header.parent_pid);
  for (const trace::Process& process : recording.processes) {
    if (!parents.contains(process.header.pid)) continue;
    trace::Diagnostics ignored;
    for (const auto& [name, value] : trace::read_journal(process, ignored).properties) {
      if (name.starts_with("child ")) statuses_[{process.header.pid, name}] = value;
    }
  }
}

std::optional<std::string> ChildStatuses::of(const Recording& recording,
                                             std::uint32_t index) const {
  const trace::Process& child = recording.processes[index];
  const auto found =
      statuses_.find({child.header.parent_pid, "child " + std::to_string(child.header.pid)});
  if (found == statuses_.end() || is_replaced(recording, child)) return std::nullopt;
  return found->second;
}

std::vector<ProcessEnding> find_bad_endings(Recording& recording, const Query& query) {
  const ChildStatuses children(recording);
  std::vector<ProcessEnding> endings;
  for (std::uint32_t index = 0; index < recording.processes.size(); ++index) {
    LoadedProcess process(recording, query, index);
    ProcessEnding ending = {index, process.info.exit_status, was_cut_short(process)};
    if (const auto told = children.of(recording, index); told && !ending.status)
      ending.status = std::atoi(told->c_str());  // NOLINT(cert-err34-c): damage reads as success.
    if (!process.is_selected() || (ending.status ? !*ending.status : !ending.is_cut_short))
      continue;
    if (ending.is_cut_short && has_timeline(process.process)) {
      process.attach_names(process.resolve(), *recording.functions);
      ending.last_calls = find_last_calls(process);
    }
    endings.push_back(std::move(ending));
  }
  return endings;
}

}  // namespace ticktree::callgraph
