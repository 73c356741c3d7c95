#include "callgraph/replay/recording.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "callgraph/replay/stream_reader.h"

namespace ticktree::callgraph {
namespace {

using ProcessKey = std::tuple<std::uint32_t, std::uint64_t, std::uint64_t, std::uint64_t>;

ProcessKey key_of(const trace::Process& process) {
  return {process.header.pid, process.header.started_unix_ns, process.header.started.ticks,
          process.header.forked_ticks};
}

std::uint64_t reach_of(const trace::Process& process) {
  return process.is_running ? UINT64_MAX
                            : std::max(process.header.exit_ticks, process.header.latest.ticks);
}

// A running process's threads are read one after another, and a reader does not have its clock. But
// whatever had happened by the last event of one reading is sure to be in the next.
trace::Trace open_and_date(const std::filesystem::path& path) {
  trace::Trace first = trace::open_trace(path);
  std::map<ProcessKey, std::uint64_t> reached;
  for (const trace::Process& process : first.processes) {
    if (process.is_running && process.streams.size() > 1)
      reached[key_of(process)] = last_event_ticks(process);
  }
  if (reached.empty()) return first;
  trace::Trace second = trace::open_trace(path);
  for (trace::Process& process : second.processes) {
    if (const auto found = reached.find(key_of(process)); found != reached.end())
      process.header.complete_ticks = found->second;
  }
  return second;
}

}  // namespace

Recording::Recording(const std::vector<std::filesystem::path>& paths, Resolver resolver,
                     Progress on_progress)
    : functions(std::make_shared<FunctionTable>()),
      resolve(std::move(resolver)),
      progress(std::move(on_progress)) {
  // A merged trace may be given with its parts, and a snapshot with the trace of the whole run.
  std::map<ProcessKey, std::size_t> earlier;
  for (const std::filesystem::path& path : paths) {
    trace::Trace opened = open_and_date(path);
    damage.add(opened.damage);
    const std::size_t first = processes.size();
    for (trace::Process& process : opened.processes) {
      const auto known = earlier.find(key_of(process));
      if (known == earlier.end() || !process.header.started_unix_ns) {
        processes.push_back(std::move(process));
        continue;
      }
      damage.add(trace::Diagnostic::kRepeatedProcesses);
      if (reach_of(process) > reach_of(processes[known->second]))
        processes[known->second] = std::move(process);
    }
    for (std::size_t i = first; i < processes.size(); ++i) earlier.emplace(key_of(processes[i]), i);
  }
  for (const trace::Process& process : processes) {
    const std::uint64_t started = process.header.started_unix_ns;
    if (started && (!origin_unix_ns || started < origin_unix_ns)) origin_unix_ns = started;
  }
}

bool is_same_process(const trace::Process& left, const trace::Process& right) {
  return key_of(left) == key_of(right) && left.header.started_unix_ns;
}

bool Recording::has_timeline() const {
  return std::ranges::any_of(processes, callgraph::has_timeline);
}

WorkCounter::WorkCounter(const Recording& recording, std::uint64_t passes)
    : progress_(recording.progress) {
  for (const trace::Process& process : recording.processes) {
    for (const trace::Stream& stream : process.streams) total_ += passes * stream.events.size();
  }
}

WorkCounter::~WorkCounter() {
  if (progress_) progress_(total_, total_);
}

void WorkCounter::count_chunk() {
  if (progress_) progress_(std::min<std::uint64_t>(++done_, total_ - 1), total_);
}

}  // namespace ticktree::callgraph
