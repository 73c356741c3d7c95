#include "callgraph/replay/threads.h"

#include <fmt/format.h>

#include <algorithm>

#include "callgraph/replay/stream_reader.h"
#include "trace/error.h"
#include "trace/format/totals.h"

namespace ticktree::callgraph {

ThreadInfo identify_thread(const LoadedProcess& process, std::uint32_t stream) {
  const trace::Stream& chunks = process.process.streams[stream];
  trace::ChunkReader reader(process.process.path);
  const bool events_are_newer =
      !chunks.events.empty() &&
      (chunks.totals.empty() ||
       chunks.events.back().header.sequence + 1 >= chunks.totals[0].header.sequence);
  for (auto chunk = chunks.events.rbegin(); events_are_newer && chunk != chunks.events.rend();
       ++chunk) {
    if (const auto events = Events::read(reader, *chunk))
      return {process.index,
              stream,
              events->header.thread_id,
              events->thread_name(),
              events->header.aborted != 0,
              events->header.earlier_threads};
  }
  const std::optional<trace::Bytes> totals = reader.read_parts(chunks.totals);
  if (!totals) return {process.index, stream};
  format::FieldReader in(totals->data(), totals->size());
  const auto header = format::TotalsHeader::read(in);
  return {process.index,
          stream,
          header.thread_id,
          {header.thread_name.data, header.thread_name.size},
          false,
          header.earlier_threads};
}

void check_filters(const Recording& recording, const Query& query) {
  constexpr std::size_t kLongestList = 300;
  if (query.processes.empty() && query.threads.empty()) return;
  std::string processes;
  std::string threads;
  const auto list = [](std::string& names, const std::string& name) {
    if (names.size() < kLongestList) names += (names.empty() ? "" : ", ") + name;
    if (names.size() >= kLongestList && !names.ends_with("...")) names += ", ...";
  };
  for (std::uint32_t index = 0; index < recording.processes.size(); ++index) {
    const LoadedProcess loaded(recording, query, index);
    const ProcessInfo& info = loaded.info;
    list(processes, fmt::format("{} ({}{})", info.program, info.pid,
                                info.rank ? fmt::format(", rank:{}", *info.rank) : ""));
    for (std::uint32_t stream = 0; loaded.is_selected() && stream < loaded.process.streams.size();
         ++stream) {
      const ThreadInfo thread = identify_thread(loaded, stream);
      if (loaded.selects(thread)) return;
      list(threads, fmt::format("{} ({})", thread.name, thread.thread_id));
    }
  }
  if (threads.empty())
    throw Error(fmt::format("no process matches --process. The trace has {}.", processes));
  throw Error(fmt::format("no thread matches --thread. The trace has {}.", threads));
}

Nanoseconds end_of(const Recording& recording, Nanoseconds far_enough) {
  const Query everything;
  Nanoseconds end = 0;
  for (std::uint32_t index = 0; index < recording.processes.size() && end < far_enough; ++index) {
    const LoadedProcess loaded(recording, everything, index);
    // Destructors may run after the exit was noted.
    end = std::max(
        end, loaded.moment_of(std::max(loaded.end_ticks(), last_event_ticks(loaded.process))));
  }
  return end;
}

}  // namespace ticktree::callgraph
