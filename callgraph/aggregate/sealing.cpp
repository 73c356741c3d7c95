#include "callgraph/aggregate/sealing.h"

#include <cstring>
#include <span>

#include "callgraph/outline/outlined_run.h"
#include "callgraph/replay/endings.h"
#include "callgraph/replay/markers.h"
#include "callgraph/replay/parallel.h"
#include "callgraph/replay/stream_tree.h"
#include "trace/unused_sites.h"
#include "trace/writer.h"

namespace ticktree::callgraph {
namespace {

using format::ChunkType;
using trace::Diagnostic;

constexpr std::size_t kChunksPerTask = kChunksPerRun;

// Neighbouring chunks of one stream.
using ChunkRun = std::span<const trace::Chunk>;

// The events themselves stay, since later ones count their time from them.
trace::Bytes without_payloads(const Events& events) {
  trace::Bytes bytes(sizeof events.header +
                     sizeof(format::Word) * static_cast<std::size_t>(events.end - events.begin));
  std::memcpy(bytes.data(), &events.header, sizeof events.header);
  std::size_t size = sizeof events.header;
  bool is_in_payload = false;
  for (const format::Word word : std::span(events.begin, events.end)) {
    if (word < format::kFieldTag) is_in_payload = format::has_payload(word >> format::kTimeBits);
    if (word >= format::kFieldTag && is_in_payload) continue;
    std::memcpy(bytes.data() + size, &word, sizeof word);
    size += sizeof word;
  }
  bytes.resize(size);
  return bytes;
}

class ProcessSealer {
 public:
  ProcessSealer(Recording& recording, std::uint32_t index, trace::Writer& writer, WorkCounter& work,
                bool adds_outlines)
      : recording_(recording),
        loaded_(recording, query_, index),
        header_(loaded_.process.header),
        writer_(writer),
        work_(work),
        adds_outlines_(adds_outlines) {}

  void note_status(const ChildStatuses& children) {
    if (const auto status = children.of(recording_, loaded_.index);
        status && !loaded_.info.exit_status)
      loaded_.journal.add_property("status", *status);
  }

  void note_ending(const Ending& ending) {
    loaded_.journal.add_property("status", std::to_string(ending.status));
    // A killed process could not say when it ended, and may have been waiting for long.
    if (!header_.exit_ticks && ending.unix_ns > recording_.origin_unix_ns)
      header_.exit_ticks =
          loaded_.ticks_at(static_cast<Nanoseconds>(ending.unix_ns - recording_.origin_unix_ns));
  }

  void drop_data() {
    drops_data_ = loaded_.journal.holds_data();
    if (drops_data_) loaded_.journal.add_property("no_data", "1");
  }

  void seal(const trace::Diagnostics& damage) {
    trace::drop_unused_sites(loaded_.process, loaded_.journal);
    // Rules decide which calls are measured, so with any the names must come before the trees.
    std::vector<std::function<void()>> tasks;
    if (loaded_.has_rules()) {
      loaded_.attach_names(loaded_.resolve(), *recording_.functions);
      add({.type = ChunkType::kSymbols}, trace::encode(loaded_.symbols));
    }
    const std::vector<trace::Stream>& streams = loaded_.process.streams;
    for (std::uint32_t stream = 0; stream < streams.size(); ++stream)
      tasks.emplace_back([this, stream] { add_totals(stream); });
    if (!loaded_.has_rules()) {
      tasks.insert(tasks.begin() + !tasks.empty(), [this] {
        add({.type = ChunkType::kSymbols}, trace::encode(loaded_.resolve()));
      });
    }
    for (std::vector<ChunkRun>& batch : batches_of_events())
      tasks.emplace_back([this, runs = std::move(batch)] { add_events(runs); });

    if (loaded_.process.has_unchecked_events) check_events();
    add_journal();
    add_header(damage);
    in_parallel(tasks.size(), [&tasks](std::size_t task) { tasks[task](); });
  }

 private:
  // Each batch is one task: a part of a long stream, or several short streams.
  std::vector<std::vector<ChunkRun>> batches_of_events() const {
    std::vector<std::vector<ChunkRun>> batches;
    if (!has_timeline(loaded_.process)) return batches;
    std::size_t room = 0;
    for (const trace::Stream& stream : loaded_.process.streams) {
      for (ChunkRun rest = stream.events; !rest.empty();) {
        if (!room) batches.emplace_back(), room = kChunksPerTask;
        const std::size_t count = std::min(room, rest.size());
        batches.back().push_back(rest.first(count));
        rest = rest.subspan(count);
        room -= count;
      }
    }
    return batches;
  }

  // Opening a large sealed trace has put this off.
  void check_events() {
    trace::ChunkReader reader(loaded_.process.path);
    for (const trace::Stream& stream : loaded_.process.streams) {
      for (const trace::Chunk& chunk : stream.events)
        loaded_.diagnostics.add(Diagnostic::kDamagedChunks, !reader.read_stored(chunk));
    }
  }

  void add(format::ChunkHeader header, const trace::Bytes& plain) {
    trace::Packer packer;
    header.process = loaded_.index;
    writer_.add(header, plain, packer);
  }

  // In pieces that end with a record, so that damage to one leaves the others readable.
  void add_journal() {
    const trace::Bytes& records = loaded_.journal.records;
    std::size_t start = 0;
    for (std::size_t end = 0; end < records.size();) {
      end +=
          format::record_extent(format::load_unaligned<format::RecordHeader>(&records[end]).size);
      if (end - start < format::kSegmentBytes && end < records.size()) continue;
      add({.type = ChunkType::kJournal}, {records.data() + start, records.data() + end});
      start = end;
    }
  }

  // What was found wrong with the input must not vanish with it.
  void add_header(const trace::Diagnostics& damage) {
    for (const Diagnostic kind : {Diagnostic::kDamagedChunks, Diagnostic::kTruncated,
                                  Diagnostic::kUnrecordedProcesses, Diagnostic::kStillRecording})
      header_.counters[static_cast<std::size_t>(kind)] =
          loaded_.diagnostics.count(kind) + damage.count(kind);
    header_.exit_ticks = std::max(header_.exit_ticks, loaded_.end_ticks());
    header_.is_snapshot = header_.holds = 0;
    trace::Bytes bytes(sizeof header_);
    std::memcpy(bytes.data(), &header_, sizeof header_);
    add({.type = ChunkType::kProcess}, bytes);
  }

  void add_totals(std::uint32_t stream) {
    const StreamTree tree(loaded_, stream, [this] { work_.count_chunk(); });
    if (!tree.cursor.has_started) return;
    add({.type = ChunkType::kTotals,
         .stream = loaded_.process.streams[stream].id,
         .sequence = tree.cursor.next_sequence},
        tree.save());
  }

  void add_events(const std::vector<ChunkRun>& runs) {
    trace::ChunkReader reader(loaded_.process.path);
    trace::Packer packer;
    for (const ChunkRun run : runs) {
      // A single chunk is as quick to search as its index.
      const bool is_indexed = has_markers_ && run.size() > 1;
      trace::MarkerIndex index = {.last_sequence = run.back().header.sequence};
      RunOutliner outliner;
      for (const trace::Chunk& chunk : run) {
        work_.count_chunk();
        if (drops_data_) {
          add_without_data(reader, chunk, packer, index, outliner);
          continue;
        }
        const trace::Bytes* stored = reader.read_stored(chunk);
        if (!stored) continue;  // It is damaged, and the totals count the gap.
        add_stored_events(chunk.header, *stored, packer);
        if (!is_indexed && !adds_outlines_) continue;
        const bool is_plain = !(chunk.header.flags & format::kZstd);
        const auto events = is_plain ? Events::in(*stored, chunk) : Events::read(reader, chunk);
        if (events && is_indexed) append_markers(*events, loaded_.site_count(), index.markers);
        if (events && adds_outlines_) outliner.add(*events);
      }
      for (const OutlinedRun& outlined : outliner.finish())
        add_outlines(run.front().header.stream, outlined, packer);
      if (!is_indexed) continue;
      writer_.add({.type = ChunkType::kMarkerIndex,
                   .process = loaded_.index,
                   .stream = run.front().header.stream,
                   .sequence = run.front().header.sequence},
                  trace::encode(index), packer);
    }
  }

  void add_without_data(trace::ChunkReader& reader, const trace::Chunk& chunk,
                        trace::Packer& packer, trace::MarkerIndex& index, RunOutliner& outliner) {
    const std::optional<Events> events = Events::read(reader, chunk);
    if (!events) return;
    format::ChunkHeader header = chunk.header;
    header.flags &= ~format::kZstd;
    add_stored_events(header, without_payloads(*events), packer);
    if (has_markers_) append_markers(*events, loaded_.site_count(), index.markers);
    if (adds_outlines_) outliner.add(*events);
  }

  void add_outlines(std::uint32_t stream, const OutlinedRun& run, trace::Packer& packer) {
    format::ChunkHeader header = {.type = ChunkType::kCoarseOutline,
                                  .process = loaded_.index,
                                  .stream = stream,
                                  .sequence = run.first_sequence};
    if (!run.is_worth_keeping()) return;
    writer_.add(header, trace::encode(std::span(&run.coarse, 1)), packer);
    header.type = ChunkType::kFineOutlines;
    writer_.add(header, trace::encode(run.fine), packer);
  }

  void add_stored_events(format::ChunkHeader header, const trace::Bytes& stored,
                         trace::Packer& packer) {
    header.process = loaded_.index;
    if (header.flags & format::kZstd) {
      header.header_checksum = format::checksum_of(header);
      return writer_.add_stored(header, stored);
    }
    trace::Bytes packed;
    packer.pack(header, stored.data(), stored.size(), packed);
    writer_.add_stored(header, packed);
  }

  const Query query_;
  Recording& recording_;
  LoadedProcess loaded_;
  const bool has_markers_ = has_markers(loaded_);
  format::ProcessHeader header_;
  trace::Writer& writer_;
  WorkCounter& work_;
  bool drops_data_ = false;
  bool adds_outlines_;
};

std::size_t count_chunks(const Recording& recording) {
  std::size_t count = 0;
  for (const trace::Process& process : recording.processes) {
    for (const trace::Stream& stream : process.streams) count += stream.events.size();
  }
  return count;
}

void drop_helpers(Recording& recording) {
  std::vector<trace::Process> kept;
  for (trace::Process& process : recording.processes) {
    trace::Diagnostics ignored;
    if (!trace::read_journal(process, ignored).has_only_samples())
      kept.push_back(std::move(process));
  }
  if (!kept.empty()) recording.processes = std::move(kept);
}

}  // namespace

void seal(Recording& recording, const std::filesystem::path& output, const SealOptions& options) {
  const ChildStatuses children(recording);  // A helper may be the parent that knows.
  if (options.drops_helpers) drop_helpers(recording);
  // After an exec, several processes share the launched one's id, and the ending is the last one's.
  std::optional<std::uint32_t> ended;
  for (std::uint32_t index = 0; options.ending && index < recording.processes.size(); ++index) {
    if (recording.processes[index].header.pid == options.ending->pid) ended = index;
  }
  trace::require_replaceable(output);
  trace::Writer writer(output);
  WorkCounter work(recording, 2);
  const bool adds_outlines = count_chunks(recording) >= options.least_outlined_chunks;
  for (std::uint32_t index = 0; index < recording.processes.size(); ++index) {
    ProcessSealer sealer(recording, index, writer, work, adds_outlines);
    sealer.note_status(children);
    if (index == ended) sealer.note_ending(*options.ending);
    if (options.drops_data) sealer.drop_data();
    sealer.seal(index == 0 ? recording.damage : trace::Diagnostics());
  }
  writer.commit(options.keeps_old);
}

}  // namespace ticktree::callgraph
