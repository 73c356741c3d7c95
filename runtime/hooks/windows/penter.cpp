// Behind the stubs of MSVC's hooks. _penter comes after the prologue, so the function's return
// address is only found through the unwind data.
#include "runtime/base/containers.h"
#include "runtime/base/memo.h"
#include "runtime/hooks/hook.h"
#include "runtime/hooks/protected.h"
#include "runtime/hooks/silence.h"
#include "runtime/hooks/windows/quick_path.h"
#include "runtime/hooks/windows/redirect.h"
#include "runtime/os/windows/loader.h"

namespace ticktree::runtime {
namespace {

using os::key_of;

constexpr uintptr_t kUnknownCaller = 3;

struct Prologue {
  enum Exit : uint8_t { kByHook, kByThunk, kRefused };
  FrameRule rule;
  Exit exit;
};

Memo<Prologue> prologues;  // By the hook's return address.
Memo<uintptr_t> thunks;    // By the function's. 0 where none could be made.

// A module that imports one hook and not the other was built with /Gh alone.
Prologue::Exit exit_of(os::Image image) {
  if (!image.base || image.imports("_pexit") || !image.imports("_penter")) return Prologue::kByHook;
  if (os::may_redirect()) return Prologue::kByThunk;
  static bool has_warned;
  if (!arch::exchange(has_warned, true))
    os::warn("ticktree: /Gh alone cannot work under shadow stacks (CET). Build with /Gh /GH.\n");
  flag(Diagnostic::kRefusedHooks);
  return Prologue::kRefused;
}

// False if this thread is not being recorded.
TICKTREE_NOINLINE bool learn_prologue(uintptr_t pc, Prologue& prologue) {
  if (is_dormant()) return pass_silently(pc, 0), false;
  bool is_learned = false;
  protect(HookShape::kBare, [&](Thread& /*thread*/) {
    const Lock lock(gate.sites_lock);
    static uint64_t last_module;
    static Prologue::Exit last_exit;
    const os::Image image = os::image_at(pc);
    if (last_module != key_of(image.base)) last_exit = exit_of(image);
    last_module = key_of(image.base);
    os::CodeRange code;
    prologue = {os::frame_rule(pc, code), last_exit};
    os::depend_on(pc);
    prologues.put(key_of(pc), prologue);
    if (prologue.exit == Prologue::kByHook) open_quick_path(pc, prologue.rule);
    is_learned = true;
  });
  return is_learned;
}

TICKTREE_NOINLINE uintptr_t learn_thunk(uintptr_t return_address) {
  uintptr_t thunk = 0;
  protect(HookShape::kBare, [&](Thread& /*thread*/) {
    const Lock lock(gate.sites_lock);
    const uintptr_t* const known = thunks.find(key_of(return_address));
    thunk = known ? *known : os::make_thunk(return_address);
    os::depend_on(return_address);
    thunks.put(key_of(return_address), thunk);
  });
  return thunk;
}

// Returns the real return address. With no thunk, the call ends at the thread's next event.
TICKTREE_ALWAYS_INLINE uintptr_t redirect(uintptr_t* slot, uintptr_t fp) {
  const uintptr_t found = *slot;
  const uintptr_t* const known = thunks.find(key_of(found));
  if (known && *known) [[likely]] {
    *slot = *known;
    return found;
  }
  const uintptr_t real = os::undo_redirection(found);
  if (real != found) {
    // A tail call has taken over the frame, and with it the thunk.
    const auto cfa = reinterpret_cast<uintptr_t>(slot + 1);
    if (this_thread->top()->cfa == cfa) leave<HookShape::kArguments>({real, cfa, fp}, 0, true);
  } else if (const uintptr_t thunk = known ? 0 : learn_thunk(found)) {
    *slot = thunk;
  }
  return real;
}

}  // namespace

extern "C" void ticktree_on_penter(uintptr_t pc, uintptr_t sp, uintptr_t fp) {
  const arch::Registers at = {pc, sp, fp};
  Prologue learned;
  const Prologue* prologue = prologues.find(key_of(pc));
  if (!prologue) [[unlikely]] {
    if (!learn_prologue(pc, learned)) return;
    prologue = &learned;
  }
  uintptr_t caller = kUnknownCaller;
  if (prologue->exit == Prologue::kRefused) [[unlikely]]
    return;
  if (prologue->rule.kind == FrameRule::kExact) [[likely]] {
    auto* const slot = reinterpret_cast<uintptr_t*>(prologue->rule.cfa(at)) - 1;
    caller = prologue->exit == Prologue::kByThunk ? redirect(slot, fp) : *slot;
  }
  enter({at, caller, 0});
}

// The frame is still there, as it is for __cyg_profile_func_exit.
extern "C" void ticktree_on_pexit(uintptr_t pc, uintptr_t sp, uintptr_t fp) {
  leave<HookShape::kArguments>({pc, sp, fp}, 0, false);
}

extern "C" void ticktree_on_redirected_return(uintptr_t pc, uintptr_t sp, uintptr_t fp) {
  // Beneath the innermost recorded call, so this one was dropped.
  if (const Thread& thread = *this_thread;
      thread.stack && sp >= thread.low && sp < thread.top()->cfa)
    return;
  leave<HookShape::kArguments>({os::undo_redirection(pc), sp, fp}, 0, true);
}

}  // namespace ticktree::runtime
