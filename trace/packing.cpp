#include "trace/packing.h"

#define ZSTD_STATIC_LINKING_ONLY  // For the name of one parameter.
#include <zstd.h>

#include <cstring>

#include "trace/error.h"
#include "trace/format/events.h"

namespace ticktree::trace {
namespace {

using format::Word;

enum Plane { kSymbols, kTicks, kLiterals, kFields };

constexpr std::uint8_t kField = 254;
constexpr std::uint8_t kLiteral = 255;
constexpr std::size_t kHeaderBytes = sizeof(format::EventsHeader);

// What packing and unpacking both remember, in step.
struct Model {
  std::array<std::uint32_t, 256> symbols{};
  std::array<Word, 256> fields{};
  Word last_word = 0;
  std::uint32_t field_place = 0;

  static std::uint32_t slot_of(std::uint32_t symbol) {
    return static_cast<std::uint32_t>(std::uint64_t{symbol * 0x9E3779B1U} * kField >> 32);
  }
  // A tally has no time, so its low bits stay as they are.
  Word base_for(Word word) const { return word < format::kTallyTag ? last_word : 0; }
  void follow(Word word) {
    last_word = word < format::kTallyTag ? word : last_word;
    field_place = 0;
  }
  Word& last_field() {
    return fields[((last_word >> format::kTimeBits) * 16 + field_place++) % 256];
  }
};

// Returns the planes' sizes; their vectors are only ever grown.
std::array<std::size_t, 4> split(const std::uint8_t* bytes, std::size_t count, Planes& planes) {
  for (Bytes& plane : planes) plane.resize(std::max(plane.size(), 4 * count + 4));
  std::uint8_t* const symbols = planes[kSymbols].data();
  std::uint8_t* ticks = planes[kTicks].data();
  std::uint8_t* literals = planes[kLiterals].data();
  std::uint8_t* fields = planes[kFields].data();
  Model model;
  for (std::size_t i = 0; i < count; ++i) {
    const auto word = format::load_unaligned<Word>(bytes + i * sizeof(Word));
    if (word >= format::kFieldTag) [[unlikely]] {
      Word& last = model.last_field();
      const Word difference = word - last;
      last = word;
      std::memcpy(fields, &difference, sizeof difference);
      fields += sizeof difference;
      symbols[i] = kField;
      continue;
    }
    const Word delta = (word - model.base_for(word)) & format::kTimeMask;
    const std::uint32_t symbol = ((word & ~format::kTimeMask) | delta) >> 8;
    const std::uint32_t slot = Model::slot_of(symbol);
    const bool is_new = model.symbols[slot] != symbol;
    model.symbols[slot] = symbol;
    model.follow(word);
    *ticks++ = static_cast<std::uint8_t>(delta);
    symbols[i] = is_new ? kLiteral : static_cast<std::uint8_t>(slot);
    std::memcpy(literals, &symbol, sizeof symbol);
    literals += is_new ? 3 : 0;
  }
  return {count, static_cast<std::size_t>(ticks - planes[kTicks].data()),
          static_cast<std::size_t>(literals - planes[kLiterals].data()),
          static_cast<std::size_t>(fields - planes[kFields].data())};
}

bool join(const Planes& planes, std::uint8_t* out) {
  const auto range = [&planes](Plane plane) {
    return std::pair(planes[plane].data(), planes[plane].data() + planes[plane].size());
  };
  auto [ticks, ticks_end] = range(kTicks);
  auto [literals, literals_end] = range(kLiterals);
  auto [fields, fields_end] = range(kFields);
  Model model;
  for (auto [next, end] = range(kSymbols); next != end; ++next, out += sizeof(Word)) {
    if (*next == kField) [[unlikely]] {
      if (fields_end - fields < 4) return false;
      const Word word = model.last_field() += format::load_unaligned<Word>(fields);
      fields += sizeof word;
      std::memcpy(out, &word, sizeof word);
      continue;
    }
    std::uint32_t symbol = model.symbols[*next];
    if (*next == kLiteral) [[unlikely]] {
      if (literals_end - literals < 3) return false;
      symbol = literals[0] | literals[1] << 8 | literals[2] << 16;
      literals += 3;
      model.symbols[Model::slot_of(symbol)] = symbol;
    }
    if (ticks == ticks_end) return false;
    const Word with_delta = symbol << 8 | *ticks++;
    const Word word = (with_delta & ~format::kTimeMask) |
                      ((model.base_for(with_delta) + with_delta) & format::kTimeMask);
    model.follow(word);
    std::memcpy(out, &word, sizeof word);
  }
  return true;
}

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
  header.flags = format::kZstd | (is_events ? format::kPacked : 0);
  header.plain_size = static_cast<std::uint32_t>(size);
  format::finish(header, stored.data(), static_cast<std::uint32_t>(stored.size()));
}

bool Unpacker::decompress(const std::uint8_t* stored, std::size_t size, Bytes& plain) {
  if (!context_) context_ = {ZSTD_createDCtx(), ZSTD_freeDCtx};
  return plain.empty() || ZSTD_decompressDCtx(context_.get(), plain.data(), plain.size(), stored,
                                              size) == plain.size();
}

bool Unpacker::unpack(const format::ChunkHeader& header, const Bytes& stored, Bytes& plain) {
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
  return join(planes_, plain.data() + kHeaderBytes);
}

}  // namespace ticktree::trace
