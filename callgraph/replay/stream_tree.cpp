#include "callgraph/replay/stream_tree.h"

#include <new>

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

struct Identity {
  std::uint32_t thread_id = 0;
  std::uint32_t earlier_threads = 0;
  std::string name;
  bool aborted = false;
};

Identity read_identity(const trace::Process& process, const trace::Stream& stream) {
  trace::ChunkReader reader(process.path);
  const bool events_are_newer =
      !stream.events.empty() &&
      (stream.totals.empty() ||
       stream.events.back().header.sequence + 1 >= stream.totals[0].header.sequence);
  for (auto chunk = stream.events.rbegin(); events_are_newer && chunk != stream.events.rend();
       ++chunk) {
    if (const auto events = Events::read(reader, *chunk))
      return {events->header.thread_id, events->header.earlier_threads, events->thread_name(),
              events->header.aborted != 0};
  }
  const std::optional<trace::Bytes> totals = reader.read_parts(stream.totals);
  if (!totals) return {};
  const format::TotalsHeader header = header_of(*totals);
  return {
      header.thread_id, header.earlier_threads, {header.thread_name.data, header.thread_name.size}};
}

}  // namespace

ThreadInfo identify_thread(const LoadedProcess& process, std::uint32_t stream) {
  Identity identity = read_identity(process.process, process.process.streams[stream]);
  return {process.index,      stream,
          identity.thread_id, std::move(identity.name),
          identity.aborted,   identity.earlier_threads};
}

bool has_timeline(const trace::Process& process) {
  return process.header.mode != format::Mode::kSummary || process.header.keeps_slowest;
}

std::uint64_t last_event_ticks(const trace::Process& process) {
  std::uint64_t last = 0;
  trace::ChunkReader reader(process.path);
  for (const trace::Stream& stream : process.streams) {
    const auto events =
        stream.events.empty() ? std::nullopt : Events::read(reader, stream.events.back());
    StreamCursor cursor;
    format::NullVisitor nobody;
    if (events) cursor.feed(*events, format::kSiteLimit, nobody);
    last = std::max(last, cursor.decoder.now);
  }
  return last;
}

StreamTree::StreamTree(const LoadedProcess& process, std::uint32_t number,
                       const std::function<void()>& on_chunk)
    : builder({&process}, process.process.header.hook_cost, process.query.is_raw, kMostNodes),
      thread(identify_thread(process, number)),
      process_(process),
      reader_(process.process.path) {
  if (!process.selects(thread)) return;
  const Query& query = process.query;
  const trace::Stream& stream = process.process.streams[number];
  if (query.has_window()) window_.emplace(builder, process.from_ticks(), process.to_ticks());

  std::optional<trace::Bytes> totals = reader_.read_parts(stream.totals);
  const std::uint32_t first = totals ? header_of(*totals).first_sequence : 0;
  const std::uint32_t end = totals ? stream.totals[0].header.sequence : 0;
  // Durations in saved totals are corrected, and know nothing of the query's rules.
  const bool prefers_events = query.replays || query.is_raw || !query.rules.empty();
  if (window_ || (prefers_events && has_all_events(stream, first, end))) totals.reset();

  for (const trace::Chunk& chunk : stream.events) {
    if (totals && chunk.header.sequence >= first) {
      absorb(*totals, end);
      totals.reset();
    }
    if ((!used_totals || chunk.header.sequence >= end) && !(window_ && window_->is_past()))
      feed(chunk);
    on_chunk();
  }
  if (totals) absorb(*totals, end);
}

void StreamTree::feed(const trace::Chunk& chunk) {
  const std::optional<Events> events = Events::read(reader_, chunk);
  if (!events) return diagnostics.add(Diagnostic::kDamagedChunks);
  if (!cursor.has_started) first_sequence_ = chunk.header.sequence;
  const auto more_frames =
      static_cast<std::size_t>(events->end - events->begin) + (window_ ? cursor.decoder.depth : 0);
  if (!builder.prepare(process_.site_count(), more_frames)) throw std::bad_alloc();
  if (window_) {
    cursor.feed(*events, process_.site_count(), *window_);
  } else {
    cursor.feed(*events, process_.site_count(), builder);
  }
}

void StreamTree::absorb(const trace::Bytes& totals, std::uint32_t next_sequence) {
  format::FieldReader in(totals.data(), totals.size());
  const format::TotalsHeader header = format::TotalsHeader::read(in);
  cursor.decoder.unwind(format::kSuspend, builder);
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
  const format::TotalsHeader header = {first_sequence_,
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

void StreamTree::close() {
  const bool is_flight = process_.info.mode == format::Mode::kFlight;
  if (first_sequence_ && is_flight) diagnostics.add(Diagnostic::kRecentPastOnly);
  if (!is_flight) diagnostics.add(Diagnostic::kMissingEvents, cursor.gaps + (first_sequence_ != 0));
  diagnostics.add(Diagnostic::kUnbalancedEvents, cursor.decoder.faults);
  diagnostics.add(Diagnostic::kRepairedFrames, builder.repaired());

  const std::uint64_t last_event = cursor.decoder.now;
  if (!builder.prepare(process_.site_count(), cursor.decoder.depth)) throw std::bad_alloc();
  const auto run_out = [this, last_event](auto& visitor) {
    cursor.run_out(process_.end_ticks(), visitor);
    // A thread that is still in a wait has had no chance to say so.
    if (process_.journal.sites[builder.nodes()[builder.node()].key].kind ==
        format::SiteKind::kWait) {
      const auto ticks = static_cast<double>(cursor.decoder.now - last_event);
      builder.on(format::event::OffCpu{static_cast<std::uint64_t>(process_.to_ns(ticks)), 0});
    }
    const bool is_paused =
        builder.depth() == 1 && builder.nodes()[builder.node()].key == format::kPausedSite;
    if (!is_paused) diagnostics.add(Diagnostic::kOpenFrames, builder.depth());
    cursor.decoder.unwind(format::kRepairedExit, visitor);
  };
  window_ ? run_out(*window_) : run_out(builder);
  const Query& query = process_.query;

  thread.begin_ns = std::max(process_.moment_of(cursor.first_ticks), query.from_ns.value_or(0));
  thread.end_ns = std::min(process_.moment_of(cursor.decoder.now), query.to_ns.value_or(INT64_MAX));
}

}  // namespace ticktree::callgraph
