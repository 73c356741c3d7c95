// XXH64 with seed 0, spelled out because the runtime links no library.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace ticktree::format {

template <typename T>
inline T load_unaligned(const unsigned char* bytes) {
#ifdef __GNUC__
  T value;
  __builtin_memcpy(&value, bytes, sizeof value);
  return value;
#else
  return *reinterpret_cast<const T*>(bytes);
#endif
}

inline uint64_t checksum(const void* data, size_t size) {
  constexpr uint64_t kPrime1 = 0x9E3779B185EBCA87;
  constexpr uint64_t kPrime2 = 0xC2B2AE3D27D4EB4F;
  constexpr uint64_t kPrime3 = 0x165667B19E3779F9;
  constexpr uint64_t kPrime4 = 0x85EBCA77C2B2AE63;
  constexpr uint64_t kPrime5 = 0x27D4EB2F165667C5;
  const auto rotate = [](uint64_t value, int bits) { return value << bits | value >> (64 - bits); };
  const auto mix = [&](uint64_t lane, uint64_t input) {
    return rotate(lane + input * kPrime2, 31) * kPrime1;
  };

  const auto* next = static_cast<const unsigned char*>(data);
  const unsigned char* const end = next + size;
  uint64_t hash = kPrime5;
  if (size >= 32) {
    uint64_t lanes[] = {kPrime1 + kPrime2, kPrime2, 0, 0 - kPrime1};
    for (; end - next >= 32; next += 32) {
      lanes[0] = mix(lanes[0], load_unaligned<uint64_t>(next));
      lanes[1] = mix(lanes[1], load_unaligned<uint64_t>(next + 8));
      lanes[2] = mix(lanes[2], load_unaligned<uint64_t>(next + 16));
      lanes[3] = mix(lanes[3], load_unaligned<uint64_t>(next + 24));
    }
    const auto merge = [&](uint64_t lane) { hash = (hash ^ mix(0, lane)) * kPrime1 + kPrime4; };
    hash = rotate(lanes[0], 1) + rotate(lanes[1], 7) + rotate(lanes[2], 12) + rotate(lanes[3], 18);
    merge(lanes[0]);
    merge(lanes[1]);
    merge(lanes[2]);
    merge(lanes[3]);
  }
  hash += size;
  for (; end - next >= 8; next += 8)
    hash = rotate(hash ^ mix(0, load_unaligned<uint64_t>(next)), 27) * kPrime1 + kPrime4;
  if (end - next >= 4) {
    hash = rotate(hash ^ load_unaligned<uint32_t>(next) * kPrime1, 23) * kPrime2 + kPrime3;
    next += 4;
  }
  for (; next != end; ++next) hash = rotate(hash ^ *next * kPrime5, 11) * kPrime1;
  hash = (hash ^ hash >> 33) * kPrime2;
  hash = (hash ^ hash >> 29) * kPrime3;
  return hash ^ hash >> 32;
}

}  // namespace ticktree::format
