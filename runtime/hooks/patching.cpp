#include "runtime/hooks/patching.h"

#include "runtime/base/containers.h"
#include "runtime/sites/sites.h"
#include "runtime/stack/stacks.h"

namespace ticktree::runtime {
namespace {

constexpr int32_t kHitsBeforeRetrying = 4096;

struct PatchedExit {
  uintptr_t code_start;
  uintptr_t pc;
  arch::CodeEdit undo;
};

Array<PatchedExit> inlined_exits;
// Inlined functions that have been entered for the first time, and not yet left.
struct Newcomer {
  uintptr_t code_start;
  uintptr_t pc;
  uintptr_t function;
  uint64_t since_ns;
};

Array<Newcomer> newcomers;
bool code_is_sealed;

// One that stays for long is around the hot code, and shares no exit with it.
bool awaits_newcomer(uintptr_t pc) {
  constexpr uint64_t kPatienceNs = 20000000;
  if (!newcomers.size()) return false;
  os::CodeRange code = {};
  os::frame_rule(pc, code);
  const uint64_t now = os::clock_ns();
  for (const Newcomer& entry : newcomers) {
    if (entry.code_start == code.start && now - entry.since_ns <= kPatienceNs) return true;
  }
  return false;
}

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

// Returns the start of that code, if any exit in it was patched.
uintptr_t restore_exits_around(uintptr_t pc) {
  os::CodeRange code = {};
  os::frame_rule(pc, code);
  const size_t before = inlined_exits.size();
  inlined_exits.remove_if([&code](const PatchedExit& exit) {
    if (exit.code_start != code.start) return false;
    // Its module may have been replaced by another since.
    if (exit.pc <= code.end && arch::is_skipped_call(exit.pc, exit.undo, is_hook)) apply(exit.undo);
    return true;
  });
  return inlined_exits.size() < before ? code.start : 0;
}

}  // namespace

void patch_site(Site& site, const Call& call, bool is_tail) {
  arch::store(site.hits, 0);
  // A call that was entered before it was muted still needs its exit.
  if (call.key == kExitKey && is_open_anywhere(site.id)) return;
  const Lock lock(gate.sites_lock);
  const bool is_shared =
      !is_tail && (is_needed_by_another(call, [](uint32_t id) { return is_open_anywhere(id); }) ||
                   (call.key == kExitKey && awaits_newcomer(call.at.pc)));
  const bool patched = is_tail ? patch_tail_exits(call.function) : !is_shared && patch_call(call);
  if (patched && (site.flags & kMuted)) flag(Diagnostic::kPatchedCalls);
  // Those that it shares with may be muted later, so that is tried again, but seldom.
  const bool retries = is_shared && call.key == kExitKey;
  if (retries) arch::store(site.hits, -kHitsBeforeRetrying);
  if (!patched && !retries) arch::store(site.flags, site.flags & ~kPatchable);
}

void restore_inlined_exits(const Call& call) {
  if (!inlined_exits.size()) return;
  const Lock lock(gate.sites_lock);
  const uintptr_t code_start = restore_exits_around(call.at.pc);
  if (code_start && call.key != kExitKey)
    static_cast<void>(newcomers.push({code_start, call.at.pc, call.function, os::clock_ns()}));
}

void note_missed_exit_of(uintptr_t function) {
  if (!newcomers.size()) return;
  const Lock lock(gate.sites_lock);
  for (Newcomer& entry : newcomers) {
    if (entry.function == function && restore_exits_around(entry.pc))
      entry.since_ns = os::clock_ns();
  }
}

void note_exit_of(uintptr_t function) {
  if (!newcomers.size()) return;
  const Lock lock(gate.sites_lock);
  newcomers.remove_if([function](const Newcomer& entry) { return entry.function == function; });
}

}  // namespace ticktree::runtime
