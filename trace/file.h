// Finds the chunks of a trace, raw or sealed, and reads them on request. Whatever is damaged is
// left out and counted. No file stays open, so any number of traces can be in use.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "trace/diagnostics.h"
#include "trace/format/chunk.h"

namespace ticktree::trace {

using Bytes = std::vector<std::uint8_t>;

struct Chunk {
  format::ChunkHeader header;
  std::uint64_t offset;               // Of the payload.
  std::shared_ptr<const Bytes> copy;  // Taken when the file was opened, if it may change.
};

struct Stream {
  std::uint32_t id = 0;
  std::vector<Chunk> events;  // By sequence. A ring appears as the last of them.
  std::vector<Chunk> totals;  // The parts of the newest totals that are whole.
};

// One run of one program: an exec starts another.
struct Process {
  std::filesystem::path path;
  format::ProcessHeader header{};
  double ns_per_tick = 1;
  bool is_running = false;
  std::uint64_t seen_unix_ns = 0;  // When it was found to be running.
  std::vector<Chunk> journal;
  std::vector<Chunk> symbols;  // Parts, in order.
  std::vector<Stream> streams;
};

struct Trace {
  std::vector<Process> processes;
  Diagnostics damage;
};

// A file, or a folder of raw files. Throws if it is missing, empty, foreign or too new.
Trace open_trace(const std::filesystem::path& path);

// Throws if a file is there that is neither a trace nor named like one.
void require_replaceable(const std::filesystem::path& path);

std::vector<std::filesystem::path> raw_files_in(const std::filesystem::path& folder);

// Reads payloads from one file, for one thread.
class ChunkReader {
 public:
  explicit ChunkReader(const std::filesystem::path& path);
  ~ChunkReader();

  // Checked and decompressed. Valid until the next call; null if the chunk is damaged.
  const Bytes* read(const Chunk& chunk);
  // Checked, as it is in the file.
  const Bytes* read_stored(const Chunk& chunk);
  // The parts of a payload, joined.
  std::optional<Bytes> read_parts(const std::vector<Chunk>& parts);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ticktree::trace
