#include "callgraph/aggregate/sealing.h"

#include <cstring>
#include <span>

#include "callgraph/replay/parallel.h"
#include "callgraph/replay/stream_tree.h"
#include "trace/writer.h"

namespace ticktree::callgraph {
namespace {

using format::ChunkType;
using trace::Diagnostic;

constexpr std::size_t kChunksPerTask = 64;

class ProcessSealer {
 public:
  ProcessSealer(Recording& recording, std::uint32_t index, trace::Writer& writer, WorkCounter& work)
      : recording_(recording),
        loaded_(recording, query_, index),
        header_(loaded_.process.header),
        writer_(writer),
        work_(work) {}

  void note_ending(const Ending& ending) {
    loaded_.journal.add_property("status", std::to_string(ending.status));
    // A killed process could not say when it ended, and may have been waiting for long.
    if (!header_.exit_ticks && ending.unix_ns > recording_.origin_unix_ns)
      header_.exit_ticks =
          loaded_.ticks_at(static_cast<Nanoseconds>(ending.unix_ns - recording_.origin_unix_ns));
  }

  void seal(const trace::Diagnostics& damage) {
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
    std::vector<const trace::Chunk*> chunks;
    for (const trace::Stream& stream : streams) {
      for (const trace::Chunk& chunk : stream.events) chunks.push_back(&chunk);
    }
    for (std::size_t first = 0; has_timeline(loaded_.process) && first < chunks.size();
         first += kChunksPerTask)
      tasks.emplace_back([this, first, &chunks] {
        add_events(
            std::span(chunks).subspan(first, std::min(kChunksPerTask, chunks.size() - first)));
      });

    add_journal();
    add_header(damage);
    in_parallel(tasks.size(), [&tasks](std::size_t task) { tasks[task](); });
  }

 private:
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

  // A chunk that is damaged is left out, and the totals count the gap.
  void add_events(std::span<const trace::Chunk* const> chunks) {
    trace::ChunkReader reader(loaded_.process.path);
    trace::Packer packer;
    trace::Bytes packed;
    for (const trace::Chunk* chunk : chunks) {
      work_.count_chunk();
      const trace::Bytes* stored = reader.read_stored(*chunk);
      if (!stored) continue;
      format::ChunkHeader header = chunk->header;
      header.process = loaded_.index;
      if (header.flags & format::kZstd) {
        header.header_checksum = format::checksum_of(header);
        writer_.add_stored(header, *stored);
      } else {
        packer.pack(header, stored->data(), stored->size(), packed);
        writer_.add_stored(header, packed);
      }
    }
  }

  const Query query_;
  Recording& recording_;
  LoadedProcess loaded_;
  format::ProcessHeader header_;
  trace::Writer& writer_;
  WorkCounter& work_;
};

}  // namespace

void seal(Recording& recording, const std::filesystem::path& output, const SealOptions& options) {
  // After an exec, several processes share the launched one's id, and the ending is the last one's.
  std::optional<std::uint32_t> ended;
  for (std::uint32_t index = 0; options.ending && index < recording.processes.size(); ++index) {
    if (recording.processes[index].header.pid == options.ending->pid) ended = index;
  }
  trace::require_replaceable(output);
  trace::Writer writer(output);
  WorkCounter work(recording, 2);
  for (std::uint32_t index = 0; index < recording.processes.size(); ++index) {
    ProcessSealer sealer(recording, index, writer, work);
    if (index == ended) sealer.note_ending(*options.ending);
    sealer.seal(index == 0 ? recording.damage : trace::Diagnostics());
  }
  writer.commit(options.keeps_old);
}

}  // namespace ticktree::callgraph
