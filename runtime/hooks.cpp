// The functions that compilers call.
#include "runtime/hook.h"
#include "runtime/patching.h"

using ticktree::runtime::HookShape;

// Our own symbol version is the default, so that a plugin of a plain host finds us and not glibc's
// empty namesakes. glibc's version serves programs that we are preloaded into.
#ifdef TICKTREE_GLIBC_VERSION
#define TICKTREE_HOOK(name, own_name)                                                        \
  TICKTREE_EXPORT void own_name##_preloaded(void*, void*) __attribute__((alias(#own_name))); \
  asm(".symver " #own_name "," #name                                                         \
      "@@TICKTREE_1\n"                                                                       \
      ".symver " #own_name "_preloaded," #name "@" TICKTREE_GLIBC_VERSION);                  \
  TICKTREE_EXPORT void own_name
#define TICKTREE_OWN_NAME(name, own_name) own_name
#else
#define TICKTREE_OWN_NAME(name, own_name) name
#define TICKTREE_HOOK(name, own_name) TICKTREE_EXPORT void name
#endif

TICKTREE_HOOK(__cyg_profile_func_enter, ticktree_enter)(void* function, void* call_site) {
  ticktree::runtime::enter({TICKTREE_CALLER_REGISTERS(), reinterpret_cast<uintptr_t>(call_site),
                            reinterpret_cast<uintptr_t>(function)});
}

TICKTREE_HOOK(__cyg_profile_func_exit, ticktree_leave)(void* function, void* call_site) {
  const ticktree::arch::Registers at = TICKTREE_CALLER_REGISTERS();
  ticktree::runtime::leave<HookShape::kArguments>(at, reinterpret_cast<uintptr_t>(function),
                                                  at.pc == reinterpret_cast<uintptr_t>(call_site));
}

#ifdef TICKTREE_HAS_FENTRY
// Behind the register-saving stubs of arch/. The function's return address is on top of the stack.
extern "C" TICKTREE_HIDDEN void ticktree_enter_bare(uintptr_t pc, uintptr_t sp, uintptr_t fp) {
  ticktree::runtime::enter({{pc, sp, fp}, *reinterpret_cast<const uintptr_t*>(sp), 0});
}

extern "C" TICKTREE_HIDDEN void ticktree_leave_bare(uintptr_t pc, uintptr_t sp, uintptr_t fp) {
  ticktree::runtime::leave<HookShape::kBare>({pc, sp, fp}, 0, false);
}

extern "C" {
TICKTREE_HIDDEN void ticktree_enter_bare_stub();
TICKTREE_HIDDEN void ticktree_leave_bare_stub();
}

bool ticktree::runtime::is_hook(uintptr_t address) {
  const auto is = [address](auto* hook) { return address == reinterpret_cast<uintptr_t>(hook); };
  return is(TICKTREE_OWN_NAME(__cyg_profile_func_enter, ticktree_enter)) ||
         is(TICKTREE_OWN_NAME(__cyg_profile_func_exit, ticktree_leave)) ||
         is(ticktree_enter_bare_stub) || is(ticktree_leave_bare_stub);
}
#else
bool ticktree::runtime::is_hook(uintptr_t /*address*/) { return false; }  // Nothing is patched.
#endif
