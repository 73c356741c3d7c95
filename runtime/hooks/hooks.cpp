// The functions that compilers call.
#include "runtime/hooks/code_edit.h"
#include "runtime/hooks/hook.h"
#include "trace/format/checksum.h"

using ticktree::arch::Registers;
using ticktree::runtime::enter_generally;
using ticktree::runtime::enter_quickly;
using ticktree::runtime::HookKind;
using ticktree::runtime::HookShape;
using ticktree::runtime::leave_quickly;
using ticktree::runtime::leave_unmatched;

#ifdef TICKTREE_HAS_FENTRY
// x86_64_hooks.S has the entry points.
#define TICKTREE_HOOK(name, own_name) extern "C" TICKTREE_HIDDEN void own_name##_portable
#elif defined(TICKTREE_GLIBC_VERSION)
// Our own symbol version is the default, so that a plugin of a plain host finds us and not glibc's
// empty namesakes. glibc's version serves programs that we are preloaded into.
#define TICKTREE_HOOK(name, own_name)                                                        \
  TICKTREE_EXPORT void own_name##_preloaded(void*, void*) __attribute__((alias(#own_name))); \
  asm(".symver " #own_name "," #name                                                         \
      "@@TICKTREE_1\n"                                                                       \
      ".symver " #own_name "_preloaded," #name "@" TICKTREE_GLIBC_VERSION);                  \
  TICKTREE_EXPORT void own_name
#else
#define TICKTREE_HOOK(name, own_name) TICKTREE_EXPORT void name
#endif

TICKTREE_HOOK(__cyg_profile_func_enter, ticktree_enter)(void* function, void* call_site) {
  const auto key = reinterpret_cast<uintptr_t>(call_site);
  const auto identity = reinterpret_cast<uintptr_t>(function);
  if (enter_quickly({TICKTREE_CALLER_REGISTERS(), key, identity})) [[likely]]
    return;
  const Registers at = TICKTREE_CALLER_REGISTERS_AGAIN();
  enter_generally(at.pc, at.sp, at.fp, key, identity);
}

TICKTREE_HOOK(__cyg_profile_func_exit, ticktree_leave)(void* function, void* call_site) {
  const auto key = reinterpret_cast<uintptr_t>(call_site);
  const auto identity = reinterpret_cast<uintptr_t>(function);
  const Registers first = TICKTREE_CALLER_REGISTERS();
  if (leave_quickly<HookShape::kArguments>(first.sp, identity, first.pc == key)) [[likely]]
    return;
  const Registers at = TICKTREE_CALLER_REGISTERS_AGAIN();
  leave_unmatched(at.pc, at.sp, at.fp, identity, at.pc == key);
}

#ifdef TICKTREE_HAS_FENTRY
using ticktree::arch::opaque;
using ticktree::arch::registers_above;
using ticktree::format::load_unaligned;

// Behind the stubs that save the registers. Above a stub's frame is the function's return address.
extern "C" TICKTREE_HIDDEN void ticktree_enter_bare(const uintptr_t* frame) {
  if (enter_quickly({registers_above(frame), frame[2], 0})) [[likely]]
    return;
  const Registers at = registers_above(opaque(frame));
  // A nested function of GNU C has pushed r10 around this call, and its unwind table does not say.
  constexpr uint16_t kPopR10 = 0x5A41;
  const auto* const stack =
      reinterpret_cast<const uintptr_t*>(at.sp) +
      (load_unaligned<uint16_t>(reinterpret_cast<const uint8_t*>(at.pc)) == kPopR10);
  enter_generally(at.pc, reinterpret_cast<uintptr_t>(stack), at.fp, *stack, 0);
}

extern "C" TICKTREE_HIDDEN void ticktree_leave_bare(const uintptr_t* frame) {
  if (leave_quickly<HookShape::kBare>(registers_above(frame).sp, 0, false)) [[likely]]
    return;
  const Registers at = registers_above(opaque(frame));
  leave_unmatched(at.pc, at.sp, at.fp, 0, false);
}

extern "C" {
TICKTREE_HIDDEN void ticktree_enter_bare_stub();
TICKTREE_HIDDEN void ticktree_leave_bare_stub();
TICKTREE_HIDDEN void ticktree_enter_portable_stub();
TICKTREE_HIDDEN void ticktree_leave_portable_stub();
}

HookKind ticktree::runtime::kind_of_hook(uintptr_t address) {
  const auto is = [address](auto* hook) { return address == reinterpret_cast<uintptr_t>(hook); };
  if (is(ticktree_enter_bare_stub)) return HookKind::kBareEntry;
  if (is(ticktree_enter_portable_stub)) return HookKind::kEntry;
  return is(ticktree_leave_bare_stub) || is(ticktree_leave_portable_stub) ? HookKind::kExit
                                                                          : HookKind::kNone;
}
#elif defined(_WIN32) && !defined(_WIN64)
// Nothing is patched.
HookKind ticktree::runtime::kind_of_hook(uintptr_t /*address*/) { return HookKind::kNone; }
#endif
