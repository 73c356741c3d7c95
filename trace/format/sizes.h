// Sizes as users type them, in options and in the environment alike.
#pragma once

#include <stdint.h>

namespace ticktree::format {

// On Windows a raw trace's writer locks this byte, far past the data: locks there block readers.
constexpr uint64_t kInUseLockOffset = uint64_t{1} << 62;

constexpr uint64_t kSmallestMaxSize = 1U << 20;
constexpr uint64_t kDefaultMaxSize = uint64_t{8} << 30;
constexpr uint64_t kDefaultFlightSize = 16U << 20;

// "4096", "64K", "1.5g", "16 MiB". Zero if it is none of these.
inline uint64_t parse_size(const char* text) {
  uint64_t digits = 0;
  uint64_t divisor = 0;
  for (; (*text >= '0' && *text <= '9') || (*text == '.' && !divisor); ++text) {
    if (digits >> 50 || divisor > 1000000) return 0;
    divisor = *text == '.' ? 1 : divisor * 10;
    if (*text != '.') digits = digits * 10 + static_cast<uint64_t>(*text - '0');
  }
  while (*text == ' ') ++text;
  const auto take = [&text](char letter) { return (*text | 0x20) == letter && ++text; };
  const unsigned shift = take('k') ? 10 : take('m') ? 20 : take('g') ? 30 : take('t') ? 40 : 0;
  if (shift) take('i');
  take('b');
  if (*text || digits >> (62 - shift)) return 0;
  return (digits << shift) / (divisor ? divisor : 1);
}

}  // namespace ticktree::format
