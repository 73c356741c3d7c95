#include "viewer/open_trace.h"

#include <algorithm>
#include <tuple>

namespace ticktree::viewer {
namespace {

// A stream of a raw file, whose full chunks never change.
auto identity_of(const trace::Process& process, std::uint32_t stream) {
  return std::tuple(process.path, process.header.started_unix_ns, process.streams[stream].id);
}

}  // namespace

OpenTrace::OpenTrace(TraceSource source, const OpenTrace* earlier)
    : TraceSource(std::move(source)), version(earlier ? earlier->version + 1 : 0) {
  if (earlier) {
    recording.functions = earlier->recording.functions;
    recording.progress = {};
  }
  const auto is_raw = [](const trace::Process& process) { return process.symbols.empty(); };
  // When the program has ended, its raw files are about to be sealed and removed.
  may_change_ = std::ranges::any_of(recording.processes, &trace::Process::is_running) ||
                (earlier && std::ranges::any_of(recording.processes, is_raw));
  profiles = callgraph::build_trees(recording, query, true);
  callgraph::add_timeline_analyses(recording, query, profiles, nullptr);
  outline_threads(earlier);
  recording.progress = {};
}

void OpenTrace::outline_threads(const OpenTrace* earlier) {
  std::map<decltype(identity_of({}, 0)), const callgraph::StreamOutline*> known;
  for (std::size_t i = 0; earlier && i < earlier->threads.size(); ++i) {
    const OutlinedThread& thread = earlier->threads[i];
    known[identity_of(thread.process->process, thread.info.stream)] = &thread.outline;
  }
  callgraph::Profile& merged = profiles.merged;
  const bool knows_damage = merged.diagnostics.count(trace::Diagnostic::kDamagedChunks) != 0;
  callgraph::WorkCounter work(recording);
  std::shared_ptr<callgraph::LoadedProcess> process;
  for (const callgraph::Profile& profile : profiles.threads) {
    const callgraph::ThreadInfo& info = profile.threads[0];
    if (!process || process->index != info.process) {
      process = std::make_shared<callgraph::LoadedProcess>(recording, query, info.process);
      process->attach_names(process->resolve(), *recording.functions);
    }
    callgraph::StreamOutline outline(process->process, info.stream,
                                     known[identity_of(process->process, info.stream)],
                                     [&work] { work.count_chunk(); });
    if (!knows_damage)
      merged.diagnostics.add(trace::Diagnostic::kDamagedChunks, outline.damaged_chunks());
    auto gaps = find_gaps(*process, info, merged, knows_damage || outline.damaged_chunks());
    threads.push_back({info, process, std::move(outline), std::move(gaps)});
  }
}

}  // namespace ticktree::viewer
