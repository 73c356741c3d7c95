// A chunk as a reader knows it: its header, and where its payload is.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "trace/format/chunk.h"

namespace ticktree::trace {

using Bytes = std::vector<std::uint8_t>;

struct Chunk {
  format::ChunkHeader header;
  std::uint64_t offset;               // Of the payload.
  std::shared_ptr<const Bytes> copy;  // Taken when the file was opened, if it may change.
};

}  // namespace ticktree::trace
