#include "callgraph/outline/stream_outline.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <span>
#include <utility>

#include "callgraph/replay/loaded_process.h"
#include "callgraph/replay/parallel.h"

namespace ticktree::callgraph {
namespace {

using trace::Chunk;
using trace::Outline;
using Chunks = std::span<const Chunk>;

bool touches(const Outline& outline, TickRange window) {
  return outline.start_ticks <= window.to && outline.end_ticks >= window.from;
}

// Empty unless the stream has them all.
Chunks chunks_from(const trace::Stream& stream, std::uint32_t sequence, std::size_t count) {
  const Chunks rest(
      std::ranges::lower_bound(stream.events, sequence, {},
                               [](const Chunk& chunk) { return chunk.header.sequence; }),
      stream.events.end());
  const bool has_all =
      count && count <= rest.size() && rest[count - 1].header.sequence - sequence == count - 1;
  return has_all ? rest.first(count) : Chunks();
}

std::vector<Outline> read_outlines(trace::ChunkReader& reader, const Chunk& chunk) {
  const trace::Bytes* bytes = reader.read(chunk);
  auto outlines = bytes ? trace::decode_outlines(*bytes) : std::nullopt;
  return std::move(outlines).value_or(std::vector<Outline>());
}

// The least grain, from `wanted` up, that leaves no more than `most` of these coarser than it.
std::uint64_t affordable_grain(std::vector<std::uint64_t> grains, std::uint64_t wanted,
                               std::size_t most) {
  if (grains.size() <= most) return wanted;
  std::ranges::nth_element(grains, grains.begin() + static_cast<std::ptrdiff_t>(most),
                           std::greater());
  return std::max(wanted, grains[most]);
}

}  // namespace

// Goes through a stream's runs for one replay.
class StreamOutline::Reader {
 public:
  Reader(const StreamOutline& outline, const trace::Process& process, TickRange window)
      : runs_(outline.runs_),
        stream_(process.streams[outline.stream_]),
        reader_(process.path),
        window_(window) {}

  // The finest grain that can be had by reading so many chunks.
  std::uint64_t affordable(std::size_t most_chunks) {
    std::vector<std::uint64_t> grains;
    for (const auto& run : runs_) {
      if (touches(run->coarse, window_)) grains.push_back(run->coarse.grain);
    }
    // A run's fine outlines take about as long to read as two chunks.
    const std::uint64_t wanted =
        affordable_grain(std::exchange(grains, {}), 0, most_chunks / 2 + 2);
    for (const auto& run : runs_) {
      if (!needs_detail(run->coarse, wanted)) continue;
      for (const Outline& outline : fine_of(*run)) {
        if (touches(outline, window_)) grains.push_back(outline.grain);
      }
    }
    return affordable_grain(std::move(grains), wanted, most_chunks);
  }

  // Calls `take` with outlines and chunks that make up the stream, and `end_stretch` with the last
  // sequence number before each gap, and of all.
  template <typename Take, typename EndStretch>
  void read(std::uint64_t grain, Take take, EndStretch end_stretch) {
    for (std::size_t index = 0; index < runs_.size(); ++index) {
      const Run& run = *runs_[index];
      const bool is_detailed = needs_detail(run.coarse, grain) && !fine_of(run).empty();
      if (!is_detailed) take(touches(run.coarse, window_) ? run.coarse : run.bare);
      if (is_detailed) read_fine(run, grain, take);
      loaded_.erase(&run);
      const std::uint32_t next = run.first_sequence + run.coarse.chunks;
      if (index + 1 == runs_.size() || runs_[index + 1]->first_sequence != next)
        end_stretch(next - 1);
    }
  }

 private:
  bool needs_detail(const Outline& outline, std::uint64_t grain) const {
    return outline.grain > grain && touches(outline, window_);
  }

  Chunks chunks_of(const Run& run) const {
    return chunks_from(stream_, run.first_sequence, run.coarse.chunks);
  }

  // Empty if they are damaged beyond making again.
  const std::vector<Outline>& fine_of(const Run& run) {
    if (!run.fine.empty()) return run.fine;
    const auto [entry, is_new] = loaded_.try_emplace(&run);
    std::vector<Outline>& fine = entry->second;
    if (!is_new) return fine;
    if (run.stored_fine) fine = read_outlines(reader_, *run.stored_fine);
    if (fine.size() == run.coarse.chunks) return fine;
    RunOutliner outliner;
    for (const Chunk& chunk : chunks_of(run)) {
      if (const auto events = Events::read(reader_, chunk)) outliner.add(*events);
    }
    std::vector<OutlinedRun> made = outliner.finish();
    fine.clear();
    if (!made.empty() && made[0].fine.size() == run.coarse.chunks) fine = std::move(made[0].fine);
    return fine;
  }

  template <typename Take>
  void read_fine(const Run& run, std::uint64_t grain, Take take) {
    const std::vector<Outline>& fine = fine_of(run);
    const Chunks chunks = chunks_of(run);
    for (std::size_t i = 0; i < fine.size(); ++i) {
      // The outline of a damaged chunk is still the best that there is, and its grain tells.
      const auto events =
          needs_detail(fine[i], grain) ? Events::read(reader_, chunks[i]) : std::nullopt;
      events ? take(*events) : take(fine[i]);
    }
  }

  const std::vector<std::shared_ptr<const Run>>& runs_;
  const trace::Stream& stream_;
  trace::ChunkReader reader_;
  TickRange window_;
  std::map<const Run*, std::vector<Outline>> loaded_;
};

StreamOutline::StreamOutline(const trace::Process& process, std::uint32_t stream,
                             const StreamOutline* earlier, const std::function<void()>& on_chunk)
    : stream_(stream) {
  const trace::Stream& chunks = process.streams[stream];
  if (chunks.events.empty() || !has_timeline(process)) return;
  last_sequence_ = chunks.events.back().header.sequence;
  add_stored(process);
  if (earlier && runs_.empty()) {
    // Its last chunk was a ring, which has filled since.
    std::ranges::copy_if(earlier->runs_, std::back_inserter(runs_), [&](const auto& run) {
      return run->first_sequence + kChunksPerRun <= earlier->last_sequence_ &&
             run->coarse.chunks == kChunksPerRun &&
             !chunks_from(chunks, run->first_sequence, kChunksPerRun).empty();
    });
  }
  add_missing(process, on_chunk);
  std::ranges::sort(runs_, {}, &Run::first_sequence);
}

void StreamOutline::add_run(OutlinedRun run, std::optional<Chunk> stored_fine) {
  if (!run.is_worth_keeping()) run.fine = {};
  Outliner bare({.keeps_calls = false});
  bare.add(run.coarse);
  runs_.push_back(
      std::make_shared<Run>(Run{std::move(run), bare.finish(true), std::move(stored_fine)}));
}

void StreamOutline::add_stored(const trace::Process& process) {
  const trace::Stream& stream = process.streams[stream_];
  std::map<std::uint32_t, const Chunk*> coarse;
  std::map<std::uint32_t, std::optional<Chunk>> fine;
  for (const Chunk& chunk : stream.outlines) {
    if (chunk.header.type == format::ChunkType::kCoarseOutline)
      coarse[chunk.header.sequence] = &chunk;
    else
      fine[chunk.header.sequence] = chunk;
  }
  trace::ChunkReader reader(process.path);
  std::uint64_t covered = 0;
  for (const auto& [sequence, chunk] : coarse) {
    std::vector<Outline> outlines = read_outlines(reader, *chunk);
    if (outlines.size() != 1 || sequence < covered || outlines[0].chunks > kChunksPerRun ||
        chunks_from(stream, sequence, outlines[0].chunks).empty())
      continue;
    covered = std::uint64_t{sequence} + outlines[0].chunks;
    add_run({sequence, std::move(outlines[0])}, fine[sequence]);
  }
}

void StreamOutline::add_missing(const trace::Process& process,
                                const std::function<void()>& on_chunk) {
  std::vector<Chunks> batches;
  auto run = runs_.begin();
  for (Chunks rest = process.streams[stream_].events; !rest.empty();) {
    if (run != runs_.end() && rest[0].header.sequence == (*run)->first_sequence) {
      rest = rest.subspan((*run++)->coarse.chunks);
      continue;
    }
    std::size_t count = 1;
    while (count < std::min(rest.size(), kChunksPerRun) &&
           (run == runs_.end() || rest[count].header.sequence < (*run)->first_sequence))
      ++count;
    batches.push_back(rest.first(count));
    rest = rest.subspan(count);
  }
  std::mutex mutex;
  in_parallel(batches.size(), [&](std::size_t batch) {
    trace::ChunkReader reader(process.path);
    RunOutliner outliner;
    std::uint64_t damaged = 0;
    for (const Chunk& chunk : batches[batch]) {
      const std::optional<Events> events = Events::read(reader, chunk);
      if (events) outliner.add(*events);
      damaged += !events;
      on_chunk();
    }
    std::vector<OutlinedRun> made = outliner.finish();
    const std::lock_guard lock(mutex);
    damaged_chunks_ += damaged;
    for (OutlinedRun& each : made) add_run(std::move(each));
  });
}

std::uint64_t StreamOutline::replay_picture(const LoadedProcess& process, const Picture& picture,
                                            TimelineVisitor& visitor) const {
  Reader reader(*this, process.process, picture.limits.window);
  CallFeed feed(process, stream_, visitor, std::nullopt);
  Outliner outliner(picture.limits);
  std::uint64_t grain = 0;
  reader.read(
      reader.affordable(picture.most_chunks), [&](const auto& part) { outliner.add(part); },
      [&](std::uint32_t last_sequence) {
        const Outline outline = std::exchange(outliner, Outliner(picture.limits)).finish(true);
        grain = std::max(grain, outline.grain);
        feed.feed(events_of(outline, last_sequence));
      });
  feed.close();
  return grain;
}

void StreamOutline::replay_calls(const LoadedProcess& process, TickRange window,
                                 std::uint64_t least_ticks, TimelineVisitor& visitor,
                                 const std::function<void()>& on_chunk) const {
  CallFeed feed(process, stream_, visitor, std::nullopt);
  // The feed knows a gap by its sequence numbers, which outlines would skip. So all is numbered
  // afresh.
  std::uint32_t sequence = 0;
  std::uint32_t real_sequence = 0;
  const auto take = [&]<typename Part>(const Part& part) {
    if constexpr (std::is_same_v<Part, Outline>) {
      feed.feed(events_of(part, sequence++));
    } else {
      Events events = part;
      events.header.sequence = sequence++;
      feed.feed(events);
      on_chunk();
    }
  };
  Reader(*this, process.process, window).read(least_ticks, take, [&](std::uint32_t last_sequence) {
    ++sequence;
    real_sequence = last_sequence;
  });
  feed.close_after(real_sequence);
}

std::vector<TickRange> StreamOutline::parts_of(TickRange window, std::size_t chunks) const {
  std::vector<TickRange> parts = {window};
  std::size_t count = 0;
  for (const auto& run : runs_) {
    const std::uint64_t start = run->coarse.start_ticks;
    if (!touches(run->coarse, window)) continue;
    if (count >= chunks && start > parts.back().from) {
      parts.back().to = start - 1;
      parts.push_back({start, window.to});
      count = 0;
    }
    count += run->coarse.chunks;
  }
  return parts;
}

}  // namespace ticktree::callgraph
