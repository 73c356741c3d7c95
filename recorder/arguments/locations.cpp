#include "recorder/arguments/locations.h"

#include <utility>

namespace ticktree::recorder {
namespace {

bool is_whole(const MaybeLocation& location) { return location && location->bits == 64; }

}  // namespace

Location register_value(unsigned number) { return {.base = static_cast<std::uint8_t>(number)}; }

Location constant_value(std::int64_t number) { return {.addend = number}; }

MaybeLocation plus(MaybeLocation location, std::int64_t addend) {
  if (!addend) return location;
  if (!is_whole(location)) return std::nullopt;
  location->addend = static_cast<std::int64_t>(static_cast<std::uint64_t>(location->addend) +
                                               static_cast<std::uint64_t>(addend));
  return location;
}

MaybeLocation loaded_from(MaybeLocation address, std::uint64_t size) {
  if (!is_whole(address) || address->loads == Location::kMostLoads || size == 0 || size > 8 ||
      !std::in_range<std::int32_t>(address->addend))
    return std::nullopt;
  address->offsets[address->loads++] = static_cast<std::int32_t>(std::exchange(address->addend, 0));
  address->last_size = static_cast<std::uint8_t>(size);
  address->bits = static_cast<std::uint8_t>(8 * size);
  address->is_signed = false;
  return address;
}

MaybeLocation bits_of(MaybeLocation location, std::uint64_t shift, std::uint64_t bits,
                      bool is_signed) {
  if (!location || bits == 0 || shift + bits > 64) return std::nullopt;
  if (bits == 64) return location;
  if (location->base == format::kZeroRegister && !location->loads) {
    const std::uint64_t high = static_cast<std::uint64_t>(location->addend) << (64 - shift - bits);
    return constant_value(is_signed ? static_cast<std::int64_t>(high) >> (64 - bits)
                                    : static_cast<std::int64_t>(high >> (64 - bits)));
  }
  if (shift + bits > location->bits)
    return shift == 0 && (is_signed || !location->is_signed) ? location : std::nullopt;
  location->shift = static_cast<std::uint8_t>(location->shift + shift);
  location->bits = static_cast<std::uint8_t>(bits);
  location->is_signed = is_signed;
  return location;
}

MaybeLocation translated(const Location& location, const RegisterContents& contents) {
  if (location.base == format::kZeroRegister) return location;
  const std::optional<Content>& base = contents.at(location.base);
  const bool is_address = location.loads || location.addend;
  if (!base || base->width < (is_address ? 64U : location.shift + location.bits))
    return std::nullopt;
  MaybeLocation result = base->value;
  for (unsigned i = 0; i < location.loads; ++i)
    result = loaded_from(plus(result, location.offsets[i]),
                         i + 1 == location.loads ? location.last_size : 8);
  return bits_of(plus(result, location.addend), location.shift, location.bits, location.is_signed);
}

MaybeLocation Place::start() const {
  return plus(address, static_cast<std::int64_t>(offset_bits / 8));
}

MaybeLocation Place::number(std::uint64_t bits, bool is_signed) const {
  const std::uint64_t shift = offset_bits % 8;
  if (address) return bits_of(loaded_from(start(), (shift + bits + 7) / 8), shift, bits, is_signed);
  for (const Part& part : parts) {
    if (offset_bits >= 8 * part.offset && offset_bits + bits <= 8 * (part.offset + part.size))
      return bits_of(part.value, offset_bits - 8 * part.offset, bits, is_signed);
  }
  return std::nullopt;
}

}  // namespace ticktree::recorder
