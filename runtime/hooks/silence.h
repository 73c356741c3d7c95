// Makes silent hooks free: one that is called often has its call patched away, by one byte. Cold
// code is left alone, so its pages stay shared with the file.
//
// A module that could be unloaded must not be touched by a thread that is not running it. So its
// calls are led to a gate of ours instead, which returns while the hooks are silent.
#pragma once

#include "runtime/sites/sites.h"

namespace ticktree::runtime {

constexpr uint64_t kPausedHooksPerLook = 1U << 15;

// All that a silent hook does. `jumped_from` is the function, if it jumped to its exit hook.
void pass_silently(uintptr_t pc, uintptr_t jumped_from);

// The rest is protected.

// Once `silence` is set and no other patches are being made.
void begin_skipping();
// Puts every call back, before `silence` is cleared. Returns how many could not be.
size_t end_skipping();

// Where the function calls its entry hook, if that call has not been patched.
EntryHook find_entry_hook(uintptr_t code_start);

}  // namespace ticktree::runtime
