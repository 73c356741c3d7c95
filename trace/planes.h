// Takes a chunk's events apart into four planes, each with statistics of its own, which makes zstd
// several times quicker and the result smaller:
//
//   symbols   a byte a word: a slot in a table of recent symbols, or one of the marks below
//   ticks     a byte for each word but a field: the low bits of its tick delta, or 0 for a tally
//   literals  four bytes for each 255
//   fields    four bytes for each 254
//
//   253       a field that equals the last one in the same place after the same code
//   254       another field, by its difference from that one
//   255       a symbol that is not in the table. It takes the next slot in turn.
//
// A symbol is an event with the high bits of its tick delta in place of its time, or a whole tally.
#pragma once

#include <array>

#include "trace/chunk.h"
#include "trace/format/events.h"

namespace ticktree::trace {

enum Plane { kSymbols, kTicks, kLiterals, kFields };
using Planes = std::array<Bytes, 4>;

// Splits `count` words. Returns the planes' sizes; their vectors are only ever grown.
std::array<std::size_t, 4> split(const std::uint8_t* words, std::size_t count, Planes& planes);

// Writes a word for each symbol. False if another plane ends too soon.
bool join(const Planes& planes, std::uint8_t* words,
          format::Stamps stamps = format::Stamps::kAbsolute);

// The same, with absolute stamps, for chunks without kSlotsInTurn, as version 1 wrote them. There a
// symbol's slot is its hash, a literal has three bytes, a tally is split as an event is, and every
// field is a 254.
bool join_hashed(const Planes& planes, std::uint8_t* words);

}  // namespace ticktree::trace
