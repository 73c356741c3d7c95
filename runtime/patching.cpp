#include "runtime/patching.h"

#include "runtime/containers.h"
#include "runtime/muting.h"

namespace ticktree::runtime {
namespace {

constexpr int32_t kHitsBeforeRetrying = 4096;

struct PatchedExit {
  uintptr_t code_start;
  uintptr_t pc;
  arch::CodeEdit undo;
};

Array<PatchedExit> inlined_exits;
bool code_is_sealed;

bool apply(const arch::CodeEdit& edit) {
  if (!edit.address || code_is_sealed) return false;
  code_is_sealed = !os::write_code(edit.address, edit.byte);
  if (code_is_sealed) flag(Diagnostic::kCodeNotWritable);
  return !code_is_sealed;
}

// A jump leaves no return address to find it by, so the function is searched for it.
bool patch_tail_exits(uintptr_t function) {
  os::CodeRange code = {};
  os::frame_rule(function + 1, code);
  bool patched = false;
  for (uintptr_t at = code.start; code.start == function && at < code.end; ++at)
    patched |= apply(arch::skip_tail_jump(at, code.end, is_hook));
  return patched;
}

bool patch_call(const Call& call) {
  const arch::CodeEdit edit = arch::skip_call(call.at.pc, is_hook);
  if (!edit.address) return false;
  os::CodeRange code = {};
  os::frame_rule(call.at.pc, code);
  const PatchedExit exit = {
      code.start, call.at.pc, {edit.address, *reinterpret_cast<const uint8_t*>(edit.address)}};
  const bool may_be_shared = call.key == kExitKey && call.function;
  return (!may_be_shared || (code.start && inlined_exits.push(exit))) && apply(edit);
}

}  // namespace

void patch_site(Site& site, const Call& call, bool is_tail) {
  arch::store(site.hits, 0);
  // A call that was entered before it was muted still needs its exit.
  if (call.key == kExitKey && is_open_anywhere(site.id, UINT64_MAX)) return;
  const Lock lock(gate.sites_lock);
  const bool is_shared = !is_tail && is_needed_by_another(call);
  const bool patched = is_tail ? patch_tail_exits(call.function) : !is_shared && patch_call(call);
  if (patched && (site.flags & kMuted)) flag(Diagnostic::kPatchedCalls);
  // Those that it shares with may be muted later, so that is tried again, but seldom.
  const bool retries = is_shared && call.key == kExitKey;
  if (retries) arch::store(site.hits, -kHitsBeforeRetrying);
  if (!patched && !retries) arch::store(site.flags, site.flags & ~kPatchable);
}

void restore_inlined_exits(uintptr_t pc) {
  if (!inlined_exits.size()) return;
  os::CodeRange code = {};
  os::frame_rule(pc, code);
  const Lock lock(gate.sites_lock);
  for (size_t i = inlined_exits.size(); i--;) {
    const PatchedExit exit = inlined_exits[i];
    if (exit.code_start != code.start) continue;
    // Its module may have been replaced by another since.
    if (exit.pc <= code.end && arch::is_skipped_call(exit.pc, exit.undo, is_hook)) apply(exit.undo);
    inlined_exits[i] = inlined_exits.end()[-1];
    inlined_exits.shrink_to(inlined_exits.size() - 1);
  }
}

}  // namespace ticktree::runtime
