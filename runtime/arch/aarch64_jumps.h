// Follows the jumps between a call and the function that it reaches: a PLT entry, a linker's
// veneer, or a stub of hook_stub.S. All of them work in x16 and x17 alone, and push nothing.
#pragma once

#include "runtime/arch/compiler.h"

namespace ticktree::arch {

constexpr uint32_t kBranch = 0x14000000;
constexpr uint32_t kBranchAndLink = 0x94000000;
constexpr uint32_t kBranchOffset = 0x03FFFFFF;
constexpr size_t kLongestJumpStub = 6 * 4;  // The bytes that the functions here may read.

inline uint32_t instruction_at(uintptr_t address) {
  return load(*reinterpret_cast<const uint32_t*>(address));
}

constexpr int64_t sign_extended(uint64_t value, unsigned bits) {
  return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
}

// Of the `b` or `bl` at `address`.
inline uintptr_t branch_target(uintptr_t address) {
  return address + 4 * sign_extended(instruction_at(address), 26);
}

constexpr bool is_jump_through_scratch(uint32_t word) { return (word & ~0x20U) == 0xD61F0200; }

// Where code leads that does nothing but jump. Both are 0 if it does anything else.
struct Jump {
  uintptr_t target;  // Of a direct jump.
  uintptr_t slot;    // That an indirect one reads.
};

inline Jump jump_at(uintptr_t code) {
  Jump held[2] = {};  // By x16 and x17: an address, or what a slot holds.
  for (uintptr_t at = code; at < code + kLongestJumpStub; at += 4) {
    const uint32_t word = instruction_at(at);
    const Jump& from = held[word >> 5 & 1];
    const uint32_t immediate = word >> 10 & 0xFFF;
    if ((word & 0xFFFFF01F) == 0xD503201F) continue;  // nop, bti, and the other hints
    if ((word & ~kBranchOffset) == kBranch) return {at - code <= 4 ? branch_target(at) : 0, 0};
    if (is_jump_through_scratch(word)) return from;
    if ((word & 0x1F00001E) == 0x10000010) {  // adr and adrp
      const int64_t offset = sign_extended((word >> 5 << 2) | (word >> 29 & 3), 21);
      held[word & 1] = {word >> 31 ? (at & ~uintptr_t{0xFFF}) + offset * 0x1000 : at + offset, 0};
    } else if ((word & 0xFFC003DE) == 0xF9400210 && from.target) {  // ldr
      held[word & 1] = {0, from.target + 8 * immediate};
    } else if ((word & 0xFFC003DE) == 0x91000210 && from.target) {  // add
      held[word & 1] = {from.target + immediate, 0};
    } else {
      break;
    }
  }
  return {};
}

// Whether `pc` is at any instruction of such code.
inline bool is_in_jump_stub(uintptr_t pc) {
  for (uintptr_t at = pc; at < pc + kLongestJumpStub; at += 4) {
    const uint32_t word = instruction_at(at);
    if (is_jump_through_scratch(word)) return true;
    if ((word & 0xFFFFF01F) != 0xD503201F && (word & 0x1E) != 0x10) break;
  }
  return false;
}

}  // namespace ticktree::arch
