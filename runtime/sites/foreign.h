// A function that has no hooks of its own, and that a wrapper records: an import, or a wait.
#pragma once

#include "runtime/arch/arch.h"
#include "trace/format/journal.h"

namespace ticktree::runtime {

// Its address is the function's identity, so it is never moved or reused.
struct Foreign {
  const char* name;
  format::SiteKind kind;
  uintptr_t home;    // Any address in the module that it belongs to, or 0.
  uintptr_t target;  // What an import's trampoline calls.
};

// Tells a Foreign's address from a function's, in Call::function. No program's code lies there.
constexpr uintptr_t kForeignBit = uintptr_t{1} << (sizeof(uintptr_t) * 8 - 1);

inline const Foreign* foreign_of(uintptr_t function) {
  return sizeof function == 8 && (function & kForeignBit)
             ? reinterpret_cast<const Foreign*>(function & ~kForeignBit)
             : nullptr;
}

}  // namespace ticktree::runtime
