// Walks a file from chunk to chunk, and finds its way back after damage.
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <vector>

#include "trace/chunk.h"

namespace ticktree::trace {

class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);

  bool is_open() const { return stream_.is_open(); }
  std::uint64_t size();
  std::size_t read(std::uint64_t offset, void* data, std::size_t size);

 private:
  std::ifstream stream_;
};

struct Scan {
  std::vector<Chunk> chunks;  // Their headers are sound; their payloads have not been looked at.
  std::uint64_t damaged_stretches = 0;
  std::uint64_t size = 0;
};

Scan scan_chunks(InputFile& file, bool is_sealed);

}  // namespace ticktree::trace
