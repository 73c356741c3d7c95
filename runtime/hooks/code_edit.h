// One-byte changes to running code. A byte is written atomically, so another thread executes the
// old instruction or the new one, and both are of the same length.
#pragma once

#include "runtime/arch/compiler.h"

namespace ticktree::arch {

struct CodeEdit {
  uintptr_t address;  // 0 if there is nothing that can be done.
  uint8_t byte;
};

using IsHook = bool (*)(uintptr_t address);

#if defined(__x86_64__) && defined(__linux__)

constexpr bool kCanPatch = true;

// For the call that returns to `pc`, if it goes to a hook, directly or through the PLT or GOT.
CodeEdit skip_call(uintptr_t pc, IsHook is_hook);
bool is_skipped_call(uintptr_t pc, const CodeEdit& undo, IsHook is_hook);
// For a jump to a hook that starts at `at` and ends by `end`.
CodeEdit skip_tail_jump(uintptr_t at, uintptr_t end, IsHook is_hook);

#else

constexpr bool kCanPatch = false;

inline CodeEdit skip_call(uintptr_t /*pc*/, IsHook /*is_hook*/) { return {}; }
inline bool is_skipped_call(uintptr_t /*pc*/, const CodeEdit& /*undo*/, IsHook /*is_hook*/) {
  return false;
}
inline CodeEdit skip_tail_jump(uintptr_t /*at*/, uintptr_t /*end*/, IsHook /*is_hook*/) {
  return {};
}

#endif

}  // namespace ticktree::arch
