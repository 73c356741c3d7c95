#include "callgraph/replay/gaps.h"

#include <algorithm>

#include "callgraph/replay/stream_reader.h"

namespace ticktree::callgraph {

std::vector<Gap> find_gaps(const LoadedProcess& process, const ThreadInfo& thread,
                           const Profile& profile, bool has_damage) {
  const trace::Stream& stream = process.process.streams[thread.stream];
  trace::ChunkReader reader(process.process.path);
  std::vector<trace::Chunk> kept;
  if (has_timeline(process.process)) kept = stream.events;
  if (has_damage)
    std::erase_if(kept, [&](const trace::Chunk& chunk) { return !Events::read(reader, chunk); });

  std::vector<Gap> gaps;
  const auto add = [&](Nanoseconds begin, Nanoseconds end) {
    const Gap gap = {std::max(begin, profile.begin_ns), std::min(end, profile.end_ns)};
    if (gap.begin_ns < gap.end_ns) gaps.push_back(gap);
  };
  if (kept.empty()) {
    add(thread.begin_ns, thread.end_ns);
    return gaps;
  }
  const auto begin_of = [&](const trace::Chunk& chunk) {
    const auto events = Events::read(reader, chunk);
    return events ? process.moment_of(events->header.start_ticks) : profile.end_ns;
  };
  const auto end_of = [&](const trace::Chunk& chunk) {
    const auto events = Events::read(reader, chunk);
    return events ? process.moment_of(events->last_ticks()) : profile.begin_ns;
  };

  // Where no totals tell when the thread began or ended, it may have run at any time.
  if (kept.front().header.sequence != 0) {
    const Nanoseconds first = begin_of(kept.front());
    add(thread.begin_ns < first ? thread.begin_ns : profile.begin_ns, first);
  }
  for (std::size_t i = 1; i < kept.size(); ++i) {
    if (kept[i].header.sequence != kept[i - 1].header.sequence + 1)
      add(end_of(kept[i - 1]), begin_of(kept[i]));
  }
  const std::uint32_t next = kept.back().header.sequence + 1;
  if (stream.events.back().header.sequence >= next ||
      (!stream.totals.empty() && stream.totals[0].header.sequence > next)) {
    const Nanoseconds last = end_of(kept.back());
    add(last, thread.end_ns > last ? thread.end_ns : profile.end_ns);
  }
  return gaps;
}

}  // namespace ticktree::callgraph
