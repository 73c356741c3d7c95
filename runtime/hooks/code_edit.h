// Changes to one instruction of running code. Each is written in one store and keeps the length,
// so another thread executes either the old instruction or the new one.
#pragma once

#include "runtime/arch/compiler.h"

namespace ticktree::runtime {

enum class HookKind { kNone, kEntry, kBareEntry, kExit };

// Which of our hooks the address is. Defined beside them.
HookKind kind_of_hook(uintptr_t address);
inline bool is_hook(uintptr_t address) { return kind_of_hook(address) != HookKind::kNone; }

// An instruction that calls a hook, or jumps to one, directly or through the PLT or GOT.
struct HookCall {
  uintptr_t start;  // 0 if there is no such instruction.
  uintptr_t hook;
  uint8_t size;
  bool is_jump;
};

struct CodeEdit {
  uintptr_t address;  // 0 if there is nothing that can be done.
  uint8_t size;
  uint8_t bytes[6];
};

#if defined(__linux__) || defined(_WIN64)

constexpr bool kCanPatch = true;

// The hook that the code at `address` is, or does nothing but jump to. Otherwise 0.
uintptr_t hook_behind(uintptr_t address);

HookCall hook_call_before(uintptr_t return_address);
HookCall hook_call_at(uintptr_t start, uintptr_t limit);
HookCall hook_jump_at(uintptr_t start, uintptr_t limit);

CodeEdit skip_edit(const HookCall& call);
// Fails for the few instructions that straddle two cache lines.
CodeEdit redirect_edit(const HookCall& call, uintptr_t target);

#else

constexpr bool kCanPatch = false;

inline HookCall hook_call_before(uintptr_t /*return_address*/) { return {}; }
inline HookCall hook_call_at(uintptr_t /*start*/, uintptr_t /*limit*/) { return {}; }
inline HookCall hook_jump_at(uintptr_t /*start*/, uintptr_t /*limit*/) { return {}; }
inline CodeEdit skip_edit(const HookCall& /*call*/) { return {}; }
inline CodeEdit redirect_edit(const HookCall& /*call*/, uintptr_t /*target*/) { return {}; }

#endif

}  // namespace ticktree::runtime
