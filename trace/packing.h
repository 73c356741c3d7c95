// Compresses payloads. Most are one zstd frame. Events are first taken apart into four planes, each
// with statistics of its own, which makes zstd several times quicker and the result smaller:
//
//   payload = EventsHeader, then for each plane {u32 plain size, u32 stored size, zstd frame}
//
//   symbols   a byte a word: a slot in a table of recent (code, high bits of the tick delta),
//             or 254 for a field, or 255 for a pair that is not in its slot yet
//   ticks     a byte an event: the low bits of its tick delta
//   literals  three bytes for each 255
//   fields    four bytes a field: its difference from the last one in the same place
#pragma once

#include <array>
#include <memory>

#include "trace/chunk.h"

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

namespace ticktree::trace {

using Planes = std::array<Bytes, 4>;

// One thread's.
class Packer {
 public:
  Packer();

  // Fills `stored`, and finishes `header` for it.
  void pack(format::ChunkHeader& header, const std::uint8_t* plain, std::size_t size,
            Bytes& stored);

 private:
  void compress(const std::uint8_t* plain, std::size_t size, bool is_noise, Bytes& stored);

  std::shared_ptr<ZSTD_CCtx_s> context_;
  Planes planes_;
};

class Unpacker {
 public:
  // False if `stored` is not what `header` says.
  bool unpack(const format::ChunkHeader& header, const Bytes& stored, Bytes& plain);

 private:
  bool decompress(const std::uint8_t* stored, std::size_t size, Bytes& plain);

  std::shared_ptr<ZSTD_DCtx_s> context_;
  Planes planes_;
};

}  // namespace ticktree::trace
