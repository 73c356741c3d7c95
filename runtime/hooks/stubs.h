// Code that is generated for one hook call of a muted function, and that does in a few instructions
// all that the call still needs. Whatever a stub does not expect goes on to the real hook.
// Protected, and under the sites lock.
#pragma once

#include "runtime/hooks/code_edit.h"
#include "runtime/sites/site_table.h"

namespace ticktree::runtime {

#ifdef __linux__

// Has the entry's stub, which may be 0 for a new one, count the calls of one more site. Returns the
// stub that the call has to lead to from now on, or 0 if there is no room.
uintptr_t add_counting_stub(uintptr_t stub, const HookCall& call, const Site& site);

// For an exit that may still have to end a frame: it returns at once unless that frame is on top.
uintptr_t make_exit_guard(const HookCall& call, const FrameRule& rule);

// For a hook of a function that no rule names: it returns at once where collection is off.
uintptr_t make_rule_guard(const HookCall& call, const FrameRule& rule);

// A stub that returns at once while the gates are closed, as they are now, and otherwise goes on to
// the call's hook. It serves any number of calls, for good.
uintptr_t make_gate(const HookCall& call);
size_t set_gates(bool are_open);  // Returns how many could not be changed.

// Once no call leads to a stub but for the gates.
void forget_stubs();

// Stubs stop counting the sites that are no longer kCountedBySite.
void retire_stubs_of_host(uint32_t host);

// A forked child's stubs count nothing until this, which keeps it out of its parent's rings.
void arm_stubs();

bool is_in_stub(uintptr_t address);

#else

inline uintptr_t add_counting_stub(uintptr_t /*stub*/, const HookCall& /*call*/,
                                   const Site& /*site*/) {
  return 0;
}
inline uintptr_t make_exit_guard(const HookCall& /*call*/, const FrameRule& /*rule*/) { return 0; }
inline uintptr_t make_rule_guard(const HookCall& /*call*/, const FrameRule& /*rule*/) { return 0; }
inline uintptr_t make_gate(const HookCall& /*call*/) { return 0; }
inline size_t set_gates(bool /*are_open*/) { return 0; }
inline void forget_stubs() {}
inline void retire_stubs_of_host(uint32_t /*host*/) {}
inline void arm_stubs() {}

#endif

}  // namespace ticktree::runtime
