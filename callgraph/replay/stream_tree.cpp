#include "callgraph/replay/stream_tree.h"

#include <algorithm>
#include <new>
#include <utility>

#include "callgraph/replay/threads.h"
#include "trace/format/difference.h"
#include "trace/format/totals.h"

namespace ticktree::callgraph {
namespace {

using trace::Diagnostic;

// New paths of one thread go under "(overflow)" after this many nodes.
constexpr std::uint32_t kMostNodes = 1U << 21;

format::TotalsHeader header_of(const trace::Bytes& totals) {
  format::FieldReader in(totals.data(), totals.size());
  return format::TotalsHeader::read(in);
}

bool has_all_events(const trace::Stream& stream, std::uint32_t first, std::uint32_t end) {
  return std::ranges::count_if(stream.events, [=](const trace::Chunk& chunk) {
           return chunk.header.sequence >= first && chunk.header.sequence < end;
         }) == std::int64_t{end} - first;
}

}  // namespace

StreamTree::StreamTree(const LoadedProcess& process, std::uint32_t number,
                       const std::function<void()>& on_chunk)
    : builder({&process}, process.process.header.hook_cost, process.query.is_raw, kMostNodes),
      cursor(builder, process.subtracts() ? std::nullopt : process.window()),
      thread(identify_thread(process, number)),
      process_(process) {
  if (!process.selects(thread)) return;
  const Query& query = process.query;
  const trace::Stream& stream = process.process.streams[number];

  std::optional<trace::Bytes> totals;
  if (!cursor.has_window())
    totals = trace::ChunkReader(process.process.path).read_parts(stream.totals);
  const std::uint32_t first = totals ? header_of(*totals).first_sequence : 0;
  const std::uint32_t end = totals ? stream.totals[0].header.sequence : 0;
  // Durations in saved totals are corrected, and know nothing of the query's rules.
  const bool prefers_events = query.replays || query.is_raw || !query.rules.empty();
  if (prefers_events && has_all_events(stream, first, end)) totals.reset();

  StreamReader reader(process.process, number);
  reader.seek(cursor.has_window() ? process.from_ticks() : 0);
  if (reader.position()) first_sequence_ = stream.events.front().header.sequence;
  cursor.gaps = reader.gaps_passed();
  const auto stamps = cursor.has_window() ? format::Stamps::kAbsolute : format::Stamps::kRelative;
  while (!reader.at_end() && !cursor.is_past_window()) {
    if (totals && reader.next_sequence() >= first) {
      absorb(*std::exchange(totals, {}), end);
      reader.skip_to(end);
      continue;
    }
    if (const std::optional<Events> events = reader.next(stamps)) feed(*events);
    on_chunk();
  }
  if (totals) absorb(*totals, end);
  diagnostics.add(reader.diagnostics);
}

void StreamTree::feed(const Events& events) {
  if (!first_sequence_) first_sequence_ = events.header.sequence;
  // When the window opens, the builder is given all the frames that are open by then.
  const std::size_t more_frames = static_cast<std::size_t>(events.end - events.begin) +
                                  (cursor.has_window() ? cursor.decoder.depth : 0);
  if (!builder.prepare(process_.site_count(), more_frames)) throw std::bad_alloc();
  if (events.stamps == format::Stamps::kAbsolute) return cursor.feed(events, process_.site_count());
  cursor.StreamCursor::feed<format::Stamps::kRelative>(events, process_.site_count(), builder);
}

void StreamTree::absorb(const trace::Bytes& totals, std::uint32_t next_sequence) {
  format::FieldReader in(totals.data(), totals.size());
  const format::TotalsHeader header = format::TotalsHeader::read(in);
  cursor.unwind(format::kSuspend);
  cursor.gaps +=
      header.gaps + (cursor.has_started && cursor.next_sequence != header.first_sequence);
  if (!cursor.has_started) {
    cursor.first_ticks = header.first_ticks;
    first_sequence_ = header.first_sequence;
  }
  if (!builder.absorb(in, process_.site_count())) diagnostics.add(Diagnostic::kDamagedChunks);
  const std::uint64_t faults = cursor.decoder.faults + header.decoder.faults;
  cursor.decoder = header.decoder;
  cursor.decoder.faults = faults;
  cursor.decoder.depth = builder.depth();
  cursor.decoder.floor = std::min(cursor.decoder.floor, builder.depth());
  cursor.has_started = true;
  cursor.next_sequence = next_sequence;
  used_totals = true;
}

trace::Bytes StreamTree::save() const {
  trace::Bytes bytes;
  format::FieldWriter out([&bytes](std::uint8_t byte) { bytes.push_back(byte); });
  const format::TotalsHeader header = {first_sequence_.value_or(0),
                                       cursor.first_ticks,
                                       thread.thread_id,
                                       thread.earlier_threads,
                                       {thread.name.data(), thread.name.size()},
                                       cursor.gaps,
                                       cursor.decoder};
  header.save(out);
  builder.save(out);
  return bytes;
}

void StreamTree::subtract(StreamTree& earlier) {
  if (!earlier.builder.prepare(earlier.process_.site_count(), earlier.cursor.decoder.depth))
    throw std::bad_alloc();
  earlier.cursor.run_out(earlier.process_.end_ticks());
  earlier.cursor.unwind(format::kSuspend);  // Those calls have no duration yet.
  if (!builder.subtract(earlier.builder)) throw std::bad_alloc();
  thread.begin_ns = std::min(thread.begin_ns, thread.end_ns);
}

void StreamTree::close() {
  const bool is_flight = process_.info.mode == format::Mode::kFlight;
  const bool lacks_start = first_sequence_.value_or(0) != 0;
  if (lacks_start && is_flight) diagnostics.add(Diagnostic::kRecentPastOnly);
  if (!is_flight) diagnostics.add(Diagnostic::kMissingEvents, cursor.gaps + lacks_start);
  diagnostics.add(Diagnostic::kUnbalancedEvents, cursor.decoder.faults);
  diagnostics.add(Diagnostic::kRepairedFrames, builder.repaired());

  const std::uint64_t last_event = cursor.decoder.now;
  if (!builder.prepare(process_.site_count(), cursor.decoder.depth)) throw std::bad_alloc();
  cursor.run_out(process_.end_ticks());
  const std::uint32_t top = builder.nodes()[builder.node()].key;
  // A thread that is still in a wait has had no chance to say so.
  if (process_.journal.sites[top].kind == format::SiteKind::kWait) {
    const auto ticks = static_cast<double>(cursor.decoder.now - last_event);
    builder.on(format::event::OffCpu{static_cast<std::uint64_t>(process_.to_ns(ticks)), 0});
  }
  const bool is_paused = builder.depth() == 1 && top == format::kPausedSite;
  if (!is_paused) diagnostics.add(Diagnostic::kOpenFrames, builder.depth());
  cursor.unwind(format::kRepairedExit);
  const Query& query = process_.query;

  thread.begin_ns = std::max(process_.moment_of(cursor.first_ticks), query.from_ns.value_or(0));
  thread.end_ns = std::min(process_.moment_of(cursor.decoder.now), query.to_ns.value_or(INT64_MAX));
}

}  // namespace ticktree::callgraph
