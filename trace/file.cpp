#include "trace/file.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <map>
#include <thread>

#include "trace/error.h"
#include "trace/format/events.h"
#include "trace/format/ring_counters.h"
#include "trace/live.h"
#include "trace/os.h"
#include "trace/scanner.h"

namespace ticktree::trace {
namespace {

namespace fs = std::filesystem;
using format::ChunkType;
using format::EventsHeader;

// Checking a sealed trace up to this size takes a few milliseconds, and tells of damage even to a
// report that reads only its totals.
constexpr std::uint64_t kMostBytesCheckedWhole = 8U << 20;

// Returns whether it is sealed.
bool check_file_header(InputFile& file, const fs::path& path) {
  const std::string name = path.string();
  format::FileHeader header{};
  const std::size_t size = file.read(0, &header, sizeof header);
  if (size == 0) throw Error(fmt::format("{} is empty. Record again with `ticktree run`.", name));
  if (size < sizeof header || header.magic != format::kMagic || header.version == 0)
    throw Error(fmt::format("{} is not a Ticktree trace. Record one with `ticktree run`.", name));
  if (header.version > format::kVersion) {
    throw Error(fmt::format(
        "{} has format version {}, and this Ticktree reads up to {}. Use a newer Ticktree.", name,
        header.version, format::kVersion));
  }
  return header.sealed;
}

// The ring as an ordinary chunk of events, unless it is empty or being cleared.
std::optional<Chunk> copy_ring(InputFile& file, const Chunk& live, bool is_running) {
  const auto ring = std::make_unique<format::Ring>();
  for (int attempt = 0;; ++attempt) {
    EventsHeader after{};
    if (file.read(live.offset, ring.get(), sizeof *ring) < sizeof after) return std::nullopt;
    file.read(live.offset, &after, sizeof after);
    const bool is_steady =
        after.sequence == ring->header.sequence && after.stream == ring->header.stream;
    if (is_steady && after.sequence != format::kDrainingRing) break;
    if (!is_running || attempt == 100) return std::nullopt;
    std::this_thread::yield();
  }
  if (!ring->header.stream) return std::nullopt;
  const std::size_t words = format::append_counts(
      *ring, static_cast<std::uint32_t>(std::ranges::find(ring->words, 0U) - ring->words));
  ring->header.limit = 0;
  auto bytes = std::make_shared<Bytes>(sizeof(EventsHeader) + words * sizeof(format::Word));
  std::memcpy(bytes->data(), &ring->header, sizeof(EventsHeader));
  std::memcpy(bytes->data() + sizeof(EventsHeader), ring->words, words * sizeof(format::Word));
  const auto size = static_cast<std::uint32_t>(bytes->size());
  return Chunk{{.type = ChunkType::kEvents,
                .size = size,
                .plain_size = size,
                .stream = ring->header.stream,
                .sequence = ring->header.sequence},
               live.offset,
               std::move(bytes)};
}

class Indexer {
 public:
  Indexer(const fs::path& path, Trace& trace)
      : path_(path), trace_(trace), file_(path), reader_(path) {
    if (!file_.is_open())
      throw Error(fmt::format("cannot read {}: {}.", path.string(), std::strerror(errno)));
    is_sealed_ = check_file_header(file_, path);
    is_in_use_ = !is_sealed_ && is_in_use(path);
  }

  void run() {
    Scan scan = scan_chunks(file_, is_sealed_);
    std::optional<Hold> hold;
    if (is_in_use_) hold.emplace(path_);
    for (const Chunk& chunk : scan.chunks) {
      if (chunk.header.type != ChunkType::kRing) continue;
      if (auto ring = copy_ring(file_, chunk, is_in_use_)) rings_[ring->header.stream] = *ring;
    }
    // Scan again: the process may have written chunks between the first scan and the rings' copies.
    if (is_in_use_) scan = scan_chunks(file_, false);
    damaged_ = scan.damaged_stretches;
    for (Chunk& chunk : scan.chunks) sort_in(chunk, scan.size);
    hold.reset();

    for (auto& [id, ring] : rings_) parts_[0].streams[id].events.push_back(ring);
    bool may_be_torn = is_in_use_;
    std::uint64_t written_size = 0;
    for (auto& [number, part] : parts_) {
      may_be_torn |= part.process.header.is_snapshot && !is_sealed_;
      written_size = part.process.header.written_size;
      trace_.processes.push_back(finish(part));
    }
    const bool is_cut = is_sealed_ ? !has_end_ : scan.size < written_size;
    if (parts_.empty())
      throw Error(
          fmt::format("{} is cut or damaged, and nothing in it can be read.", path_.string()));
    if (is_cut && !may_be_torn) trace_.damage.add(Diagnostic::kTruncated);
    if (!may_be_torn) trace_.damage.add(Diagnostic::kDamagedChunks, damaged_);
  }

 private:
  struct Part {
    Process process;
    bool has_header = false;
    std::map<std::uint32_t, Stream> streams;
    format::ClockPair earliest{~std::uint64_t{0}, 0};
    format::ClockPair latest{};
  };

  void sort_in(Chunk& chunk, std::uint64_t file_size) {
    const format::ChunkHeader& header = chunk.header;
    has_end_ |= header.type == ChunkType::kEnd;
    if (header.type == ChunkType::kEnd || header.type == ChunkType::kRing) return;
    if (!(header.flags & format::kLive) && chunk.offset + header.size > file_size) return;
    const bool keeps_copy = is_in_use_ && (header.flags & (format::kFillsSegment | format::kLive));
    const bool is_outline =
        header.type == ChunkType::kCoarseOutline || header.type == ChunkType::kFineOutlines;
    const bool is_put_off =
        (header.type == ChunkType::kEvents || is_outline) && file_size > kMostBytesCheckedWhole;
    if ((is_sealed_ && !is_put_off) || keeps_copy) {
      const Bytes* stored = reader_.read_stored(chunk);
      damaged_ += !stored;
      if (!stored) return;
      if (keeps_copy) chunk.copy = std::make_shared<Bytes>(*stored);
    }

    Part& part = parts_[is_sealed_ ? header.process : 0];
    part.process.has_unchecked_events |= is_sealed_ && is_put_off;
    if (header.written.ticks && header.written.ticks < part.earliest.ticks)
      part.earliest = header.written;
    if (header.written.ticks > part.latest.ticks) part.latest = header.written;
    if (header.type == ChunkType::kProcess) read_header(chunk, part);
    if (header.type == ChunkType::kJournal) part.process.journal.push_back(chunk);
    if (header.type == ChunkType::kSymbols) part.process.symbols.push_back(chunk);
    if (header.type == ChunkType::kTotals) part.streams[header.stream].totals.push_back(chunk);
    if (header.type == ChunkType::kMarkerIndex)
      part.streams[header.stream].marker_indexes.push_back(chunk);
    if (is_outline) part.streams[header.stream].outlines.push_back(chunk);
    if (header.type != ChunkType::kEvents) return;
    // A ring is its stream's tail. A chunk with its number was being written when the process died.
    const auto ring = rings_.find(header.stream);
    if (ring == rings_.end() || header.sequence < ring->second.header.sequence)
      part.streams[header.stream].events.push_back(chunk);
  }

  void read_header(const Chunk& chunk, Part& part) {
    const Bytes* bytes = reader_.read(chunk);
    if (!bytes || bytes->size() < sizeof part.process.header) return;
    std::memcpy(&part.process.header, bytes->data(), sizeof part.process.header);
    part.has_header = true;
  }

  static double tick_length(const Part& part) {
    const format::ProcessHeader& header = part.process.header;
    if (header.clock == format::Clock::kOs) return 1;
    const format::ClockPair& last =
        header.latest.ticks > part.latest.ticks ? header.latest : part.latest;
    const double length = static_cast<double>(last.nanoseconds - header.started.nanoseconds) /
                          static_cast<double>(last.ticks - header.started.ticks);
    return last.ticks > header.started.ticks && length > 1e-3 && length < 1e4 ? length : 1;
  }

  void keep_newest_totals(Stream& stream) {
    std::ranges::sort(stream.totals, {}, [](const Chunk& chunk) {
      return std::pair(~chunk.header.sequence, chunk.header.part);
    });
    for (auto first = stream.totals.begin(); first != stream.totals.end();) {
      const auto end = std::find_if(first, stream.totals.end(), [&](const Chunk& chunk) {
        return chunk.header.sequence != first->header.sequence;
      });
      std::vector<Chunk> parts(first, end);
      first = end;
      if (parts.size() != parts[0].header.parts || (!is_sealed_ && !reader_.read_parts(parts)))
        continue;
      stream.totals = std::move(parts);
      return;
    }
    stream.totals.clear();
  }

  Process finish(Part& part) {
    Process& process = part.process;
    if (!part.has_header) {
      damaged_ = std::max<std::uint64_t>(damaged_, 1);
      if (part.latest.ticks) process.header.started = part.earliest;
    }
    process.path = path_;
    process.is_running = is_in_use_ && !process.header.exit_ticks;
    if (process.is_running) process.seen_unix_ns = opened_unix_ns_;
    process.ns_per_tick = tick_length(part);
    if (part.latest.ticks > process.header.latest.ticks) process.header.latest = part.latest;
    std::ranges::sort(process.symbols, {}, [](const Chunk& chunk) { return chunk.header.part; });
    for (auto& [id, stream] : part.streams) {
      stream.id = id;
      // Of two chunks with one number, the longer has all that the other has.
      std::ranges::sort(stream.events, {}, [](const Chunk& chunk) {
        return std::pair(chunk.header.sequence, ~chunk.header.plain_size);
      });
      const auto repeats = [](const Chunk& left, const Chunk& right) {
        return left.header.sequence == right.header.sequence;
      };
      stream.events.erase(std::unique(stream.events.begin(), stream.events.end(), repeats),
                          stream.events.end());
      keep_newest_totals(stream);
      std::ranges::sort(stream.marker_indexes, {},
                        [](const Chunk& chunk) { return chunk.header.sequence; });
      if (!stream.events.empty() || !stream.totals.empty())
        process.streams.push_back(std::move(stream));
    }
    return std::move(process);
  }

  const fs::path& path_;
  Trace& trace_;
  InputFile file_;
  ChunkReader reader_;
  const std::uint64_t opened_unix_ns_ = static_cast<std::uint64_t>(
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count());
  bool is_sealed_ = false;
  bool is_in_use_ = false;
  bool has_end_ = false;
  std::uint64_t damaged_ = 0;
  std::map<std::uint32_t, Chunk> rings_;
  std::map<std::uint32_t, Part> parts_;
};

}  // namespace

void require_replaceable(const fs::path& path) {
  std::error_code error;
  if (path.extension() == ".ticks" || !fs::is_regular_file(path, error)) return;
  format::FileHeader header{};
  if (InputFile(path).read(0, &header, sizeof header) && header.magic != format::kMagic)
    throw Error(
        fmt::format("{} exists, and is not a trace. Choose another name with -o.", path.string()),
        Error::kWrongUsage);
}

std::vector<fs::path> raw_files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (entry.path().extension() == ".ticks" && entry.is_regular_file(error))
      files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

Trace open_trace(const fs::path& path) {
  Trace trace;
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (status.type() == fs::file_type::not_found)
    throw Error(
        fmt::format("{} does not exist. Record a trace with `ticktree run`.", path.string()));
  if (!fs::is_directory(status)) {
    if (!error && !fs::is_regular_file(status))
      throw Error(
          fmt::format("{} is not a regular file. Save the trace to one first.", path.string()));
    Indexer(path, trace).run();
    return trace;
  }
  for (const fs::path& file : raw_files_in(path)) {
    try {
      Indexer(file, trace).run();
    } catch (const Error& unreadable) {
      trace.damage.add(Diagnostic::kUnrecordedProcesses, 1, unreadable.what());
    }
  }
  if (trace.processes.empty())
    throw Error(
        fmt::format("{} is a folder with no trace in it. Name a .ticks file.", path.string()));
  std::ranges::stable_sort(trace.processes, {}, [](const Process& process) {
    return std::pair(process.header.started_unix_ns, process.header.pid);
  });
  return trace;
}

}  // namespace ticktree::trace
