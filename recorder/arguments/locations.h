// Arithmetic on format::Location, the runtime's recipe for one number. Where a recipe cannot say
// the outcome exactly, there is none.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "trace/format/captures.h"

namespace ticktree::recorder {

using format::Location;
using MaybeLocation = std::optional<Location>;

Location register_value(unsigned number);
Location constant_value(std::int64_t number);
MaybeLocation plus(MaybeLocation location, std::int64_t addend);
MaybeLocation loaded_from(MaybeLocation address, std::uint64_t size);
MaybeLocation bits_of(MaybeLocation location, std::uint64_t shift, std::uint64_t bits,
                      bool is_signed);

// What a register or a stack slot holds: its low `width` bits are those of `value`.
struct Content {
  Location value;
  unsigned width = 64;

  bool operator==(const Content&) const = default;
};

// By format::Register, in terms of the registers at another instruction.
using RegisterContents = std::vector<std::optional<Content>>;

// The same number, from the registers at that other instruction.
MaybeLocation translated(const Location& location, const RegisterContents& contents);

// Where an object is: in memory, or in parts. With neither it is unknown.
struct Place {
  struct Part {
    std::uint64_t offset;
    std::uint64_t size;
    Location value;

    bool operator==(const Part&) const = default;
  };

  MaybeLocation address;
  std::vector<Part> parts;
  std::uint64_t offset_bits = 0;  // Of this object, within the one that the two describe.

  bool is_known() const { return address || !parts.empty(); }
  Place inner(std::uint64_t bits) const { return {address, parts, offset_bits + bits}; }
  MaybeLocation start() const;  // Its address.
  MaybeLocation number(std::uint64_t bits, bool is_signed) const;

  bool operator==(const Place&) const = default;
};

}  // namespace ticktree::recorder
