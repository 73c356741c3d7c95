// Behind the stubs of MSVC's hooks on 32-bit x86, where code has no unwind tables. The entry hook
// finds the return address on top of the stack. The exit hook cannot tell where its frame ends, so
// it is paired by function: the one whose entry hook is the nearest before it in the code.
#include "runtime/base/containers.h"
#include "runtime/base/memo.h"
#include "runtime/hooks/hook.h"
#include "runtime/hooks/protected.h"
#include "runtime/os/windows/loader.h"

namespace ticktree {

FrameRule os::frame_rule(uintptr_t return_address, CodeRange& function) {
  function = {};
  const Image image = image_at(return_address);
  if (!image.base || !image.follows_penter(return_address)) return {};
  function = {return_address - 1, return_address};
  return {4, -4, 0, false, FrameRule::kExact};
}

namespace runtime {
namespace {

Memo<uintptr_t> functions;  // By a hook's return address. 0 if it is not to be recorded.

bool is_refused(os::Image image) {
  static uint64_t last_module;
  static bool lacks_exits;
  if (last_module == os::key_of(image.base)) return lacks_exits;
  last_module = os::key_of(image.base);
  lacks_exits = image.base && image.imports("_penter") && !image.imports("_pexit");
  static bool has_warned;
  if (lacks_exits && !arch::exchange(has_warned, true))
    os::warn("ticktree: /Gh alone does not work in a 32-bit program. Build with /Gh /GH.\n");
  if (lacks_exits) flag(Diagnostic::kRefusedHooks);
  return lacks_exits;
}

TICKTREE_NOINLINE uintptr_t learn_function(uintptr_t pc) {
  uintptr_t function = 0;
  protect(HookShape::kBare, [&](Thread& /*thread*/) {
    const Lock lock(gate.sites_lock);
    const os::Image image = os::image_at(pc);
    // As with any bare hook, a function is known by the last byte of its call to the entry hook.
    const uintptr_t entry =
        image.base && !is_refused(image) ? image.penter_before(pc, SIZE_MAX) : 0;
    function = entry ? entry - 1 : 0;
    os::depend_on(pc);
    functions.put(os::key_of(pc), function);
  });
  return function;
}

TICKTREE_ALWAYS_INLINE uintptr_t function_at(uintptr_t pc) {
  const uintptr_t* const known = functions.find(os::key_of(pc));
  return known ? *known : learn_function(pc);
}

}  // namespace

extern "C" void ticktree_on_penter(uintptr_t pc, uintptr_t sp, uintptr_t fp) {
  if (const uintptr_t function = function_at(pc))
    enter({{pc, sp, fp}, *reinterpret_cast<const uintptr_t*>(sp), function});
}

extern "C" void ticktree_on_pexit(uintptr_t pc, uintptr_t sp, uintptr_t fp) {
  const uintptr_t function = function_at(pc);
  if (!function) return;
  const Thread& thread = *this_thread;
  const Frame& top = *thread.top();
  const bool is_on_top =
      top.function == function && !(top.flags & kRegion) && sp >= thread.low && sp < top.cfa;
  leave<HookShape::kArguments>({pc, is_on_top ? top.cfa : sp, fp}, function, is_on_top);
}

}  // namespace runtime
}  // namespace ticktree
