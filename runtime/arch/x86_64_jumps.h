// Follows the jumps between a call and the function that it reaches: a PLT entry, as GNU ld, gold,
// lld or mold writes it, or a stub of hook_stub.S.
#pragma once

#include "runtime/arch/compiler.h"
#include "trace/format/checksum.h"

namespace ticktree::arch {

template <typename T>
T read_code(uintptr_t address) {
  return format::load_unaligned<T>(reinterpret_cast<const uint8_t*>(address));
}

// What the last four bytes of the instruction that ends at `end` refer to.
inline uintptr_t displacement_target(uintptr_t end) { return end + read_code<int32_t>(end - 4); }

// Where code leads that does nothing but jump. Both are 0 if it does anything else.
struct Jump {
  uintptr_t target;  // Of a direct jump.
  uintptr_t slot;    // That an indirect one reads.
};

constexpr size_t kLongestJumpStub = 4 + 6 + 1 + 6;  // The bytes that `jump_at` may read.

inline Jump jump_at(uintptr_t code) {
  constexpr uint32_t kEndbr64 = 0xFA1E0FF3;
  constexpr uint16_t kMoveToR11 = 0xBB41;  // mold passes the symbol's index there.
  constexpr uint8_t kBndPrefix = 0xF2;
  if (read_code<uint32_t>(code) == kEndbr64) code += 4;
  if (read_code<uint16_t>(code) == kMoveToR11) code += 6;
  if (read_code<uint8_t>(code) == kBndPrefix) ++code;
  if (read_code<uint8_t>(code) == 0xE9) return {displacement_target(code + 5), 0};
  if (read_code<uint16_t>(code) == 0x25FF) return {0, displacement_target(code + 6)};
  return {};
}

}  // namespace ticktree::arch
