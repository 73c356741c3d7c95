#include "trace/packing.h"

#define ZSTD_STATIC_LINKING_ONLY  // For the name of one parameter.
#include <zstd.h>

#include <cstring>

#include "trace/error.h"
#include "trace/format/events.h"

namespace ticktree::trace {
namespace {

using format::Word;

constexpr std::size_t kHeaderBytes = sizeof(format::EventsHeader);

}  // namespace

Packer::Packer() : context_(ZSTD_createCCtx(), ZSTD_freeCCtx) {}

void Packer::compress(const std::uint8_t* plain, std::size_t size, bool is_noise, Bytes& stored) {
  // Tick deltas repeat only by chance: skip the search for matches, and keep the entropy coder.
  // That takes an experimental parameter, which another release of the library may refuse.
  const bool codes_literals =
      !ZSTD_isError(ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_literalCompressionMode, 1));
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel,
                         is_noise && codes_literals ? -10000 : 1);
  const std::size_t start = stored.size();
  stored.resize(start + ZSTD_compressBound(size));
  const std::size_t written =
      ZSTD_compress2(context_.get(), &stored[start], stored.size() - start, plain, size);
  if (ZSTD_isError(written)) throw Error(std::string("zstd failed: ") + ZSTD_getErrorName(written));
  stored.resize(start + written);
}

void Packer::pack(format::ChunkHeader& header, const std::uint8_t* plain, std::size_t size,
                  Bytes& stored) {
  const bool is_events =
      header.type == format::ChunkType::kEvents && size >= kHeaderBytes && size % sizeof(Word) == 0;
  stored.clear();
  if (is_events) {
    stored.assign(plain, plain + kHeaderBytes);
    const auto sizes = split(plain + kHeaderBytes, (size - kHeaderBytes) / sizeof(Word), planes_);
    for (std::size_t plane = 0; plane < sizes.size(); ++plane) {
      const std::size_t start = stored.size();
      stored.resize(start + 8);
      if (sizes[plane]) compress(planes_[plane].data(), sizes[plane], plane == kTicks, stored);
      const std::array lengths = {static_cast<std::uint32_t>(sizes[plane]),
                                  static_cast<std::uint32_t>(stored.size() - start - 8)};
      std::memcpy(&stored[start], lengths.data(), sizeof lengths);
    }
  } else {
    compress(plain, size, false, stored);
  }
  header.flags = format::kZstd | (is_events ? format::kPacked | format::kSlotsInTurn : 0);
  header.plain_size = static_cast<std::uint32_t>(size);
  format::finish(header, stored.data(), static_cast<std::uint32_t>(stored.size()));
}

bool Unpacker::decompress(const std::uint8_t* stored, std::size_t size, Bytes& plain) {
  if (!context_) context_ = {ZSTD_createDCtx(), ZSTD_freeDCtx};
  return plain.empty() || ZSTD_decompressDCtx(context_.get(), plain.data(), plain.size(), stored,
                                              size) == plain.size();
}

bool Unpacker::unpack(const format::ChunkHeader& header, const Bytes& stored, Bytes& plain,
                      format::Stamps stamps) {
  const bool is_events = header.type == format::ChunkType::kEvents;
  if (is_events && header.plain_size > format::kSegmentBytes) return false;
  plain.resize(header.plain_size);
  if (!(header.flags & format::kPacked)) return decompress(stored.data(), stored.size(), plain);

  std::size_t at = kHeaderBytes;
  for (Bytes& plane : planes_) {
    if (stored.size() < at + 8) return false;
    const auto plain_size = format::load_unaligned<std::uint32_t>(&stored[at]);
    const auto size = format::load_unaligned<std::uint32_t>(&stored[at + 4]);
    at += 8;
    if (plain_size > plain.size() || size > stored.size() - at) return false;
    plane.resize(plain_size);
    if (!decompress(stored.data() + at, size, plane)) return false;
    at += size;
  }
  if (plain.size() != kHeaderBytes + planes_[kSymbols].size() * sizeof(Word)) return false;
  std::memcpy(plain.data(), stored.data(), kHeaderBytes);
  std::uint8_t* const words = plain.data() + kHeaderBytes;
  return has_slots_in_turn(header) ? join(planes_, words, stamps) : join_hashed(planes_, words);
}

}  // namespace ticktree::trace
