// Compresses payloads. Most are one zstd frame. Events are first taken apart as planes.h says:
//
//   payload = EventsHeader, then for each plane {u32 plain size, u32 stored size, zstd frame}
#pragma once

#include <memory>

#include "trace/planes.h"

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

namespace ticktree::trace {

// Whether its events can be had with relative stamps.
constexpr bool has_slots_in_turn(const format::ChunkHeader& header) {
  constexpr unsigned kAll = format::kZstd | format::kPacked | format::kSlotsInTurn;
  return (header.flags & kAll) == kAll;
}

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
  // False if `stored` is not what `header` says. Relative stamps need `has_slots_in_turn`.
  bool unpack(const format::ChunkHeader& header, const Bytes& stored, Bytes& plain,
              format::Stamps stamps = format::Stamps::kAbsolute);

 private:
  bool decompress(const std::uint8_t* stored, std::size_t size, Bytes& plain);

  std::shared_ptr<ZSTD_DCtx_s> context_;
  Planes planes_;
};

}  // namespace ticktree::trace
