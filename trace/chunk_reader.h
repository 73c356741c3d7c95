// Reads, checks and decompresses the payloads of chunks.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "trace/chunk.h"
#include "trace/format/events.h"

namespace ticktree::trace {

// For one file, and one thread at a time.
class ChunkReader {
 public:
  explicit ChunkReader(const std::filesystem::path& path);
  ~ChunkReader();

  // Checked and decompressed. Valid until the next call; null if the chunk is damaged.
  const Bytes* read(const Chunk& chunk, format::Stamps stamps = format::Stamps::kAbsolute);
  // Checked, as it is in the file.
  const Bytes* read_stored(const Chunk& chunk);
  // The parts of a payload, joined.
  std::optional<Bytes> read_parts(const std::vector<Chunk>& parts);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ticktree::trace
