#include "trace/chunk_reader.h"

#include "trace/packing.h"
#include "trace/scanner.h"

namespace ticktree::trace {

struct ChunkReader::State {
  InputFile file;
  Bytes stored;
  Bytes plain;
  Unpacker unpacker;
};

ChunkReader::ChunkReader(const std::filesystem::path& path)
    : state_(std::make_unique<State>(State{InputFile(path)})) {}

ChunkReader::~ChunkReader() = default;

const Bytes* ChunkReader::read_stored(const Chunk& chunk) {
  if (chunk.copy) return chunk.copy.get();
  Bytes& stored = state_->stored;
  stored.resize(chunk.header.size);
  const std::size_t got = state_->file.read(chunk.offset, stored.data(), stored.size());
  if (chunk.header.flags & format::kLive) {
    stored.resize(got);
    return &stored;
  }
  const bool is_intact =
      got == stored.size() && format::checksum(stored.data(), got) == chunk.header.payload_checksum;
  return is_intact ? &stored : nullptr;
}

const Bytes* ChunkReader::read(const Chunk& chunk, format::Stamps stamps) {
  const Bytes* stored = read_stored(chunk);
  if (!stored || !(chunk.header.flags & format::kZstd)) return stored;
  return state_->unpacker.unpack(chunk.header, *stored, state_->plain, stamps) ? &state_->plain
                                                                               : nullptr;
}

std::optional<Bytes> ChunkReader::read_parts(const std::vector<Chunk>& parts) {
  constexpr std::size_t kMostBytes = std::size_t{1} << 30;
  Bytes whole;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const format::ChunkHeader& header = parts[i].header;
    const bool belongs = header.part == i && header.parts == parts.size() &&
                         whole.size() + header.plain_size <= kMostBytes;
    const Bytes* bytes = belongs ? read(parts[i]) : nullptr;
    if (!bytes) return std::nullopt;
    whole.insert(whole.end(), bytes->begin(), bytes->end());
  }
  return parts.empty() ? std::nullopt : std::optional(std::move(whole));
}

}  // namespace ticktree::trace
