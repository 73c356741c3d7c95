#include "runtime/hooks/patching.h"

#include "runtime/base/debug_log.h"
#include "runtime/base/settings.h"
#include "runtime/hooks/patches.h"
#include "runtime/hooks/stubs.h"
#include "runtime/sites/foreign.h"
#include "runtime/sites/modules.h"
#include "runtime/sites/sites.h"
#include "runtime/stack/stacks.h"
#include "runtime/unwind/rules.h"

namespace ticktree::runtime {
namespace {

constexpr int16_t kHitsBeforeRetrying = 4096;

// An inlined function that has been entered for the first time, and not yet left.
struct FirstCall {
  uintptr_t code_start;
  uintptr_t pc;
  uintptr_t function;
  uint64_t since_ns;
};

Array<FirstCall> first_calls;
bool has_patched_shared_exits;

enum class Outcome { kPatched, kTryLater, kNever };

// A call that stays open for long is around the hot code, and shares no exit with it.
bool awaits_first_call(uintptr_t code_start) {
  constexpr uint64_t kPatienceNs = 20000000;
  for (const FirstCall& call : first_calls) {
    if (call.code_start == code_start && os::clock_ns() - call.since_ns <= kPatienceNs) return true;
  }
  return false;
}

Patch patch_for(const Site& site, const HookCall& call) {
  return {.call = call,
          .function = first_site_of(site.id),
          .code_start = learn_rule(call.start + 1).function,
          .is_exit = site.key == kExitKey};
}

bool skip(const Site& site, const HookCall& call) {
  Patch patch = patch_for(site, call);
  patch.edit = skip_edit(call);
  return apply_patch(patch);
}

template <typename MakeStub>
bool redirect(const Site& site, const HookCall& call, const MakeStub& make_stub) {
  if (!redirect_edit(call, call.start).address) return false;
  Patch patch = patch_for(site, call);
  patch.stub = make_stub();
  patch.edit = redirect_edit(call, patch.stub);
  return patch.stub && apply_patch(patch);
}

// A call that was entered before its function was muted still needs its end.
bool patch_exit_call(const Site& site, const HookCall& call, bool is_open) {
  return is_open ? redirect(site, call, [&] { return make_exit_guard(call, site.rule); })
                 : skip(site, call);
}

// A jump leaves no return address to find it by, so the function is searched for it.
Outcome patch_tail_exits(const Site& site, uintptr_t function, bool is_open) {
  os::CodeRange code = {};
  os::frame_rule(function + 1, code);
  bool patched = false;
  for (uintptr_t at = code.start; code.start == function && at < code.end; ++at) {
    if (const HookCall jump = hook_jump_at(at, code.end); jump.start)
      patched |= patch_exit_call(site, jump, is_open);
  }
  return patched ? Outcome::kPatched : is_open ? Outcome::kTryLater : Outcome::kNever;
}

HookCall find_hook_call(uintptr_t pc) {
  const HookCall call = hook_call_before(pc);
  if (!call.start && !patch_before(pc)) {
    count(Diagnostic::kUnpatchedHooks);
    DebugLog() << "no call of a hook is known to end at " << Hex{pc};
  }
  return call;
}

Outcome patch_exit(const Site& site, const Call& call, bool is_tail) {
  const bool is_open = is_open_anywhere(site.id);
  if (is_tail) return patch_tail_exits(site, call.function, is_open);
  const uintptr_t code_start = learn_rule(call.at.pc).function;
  const bool is_own_exit = !call.function || call.function == code_start;
  // A guard knows frames by their CFA, which an inlined body shares with its function.
  if ((is_open && !is_own_exit) || awaits_first_call(code_start) ||
      is_needed_by_another(call, [](uint32_t id) { return is_open_anywhere(id); }))
    return Outcome::kTryLater;
  const HookCall exit = find_hook_call(call.at.pc);
  if (!exit.start || (call.function && !code_start)) return Outcome::kNever;
  has_patched_shared_exits |= call.function != 0;
  return patch_exit_call(site, exit, is_open) ? Outcome::kPatched
         : is_open                            ? Outcome::kTryLater
                                              : Outcome::kNever;
}

// A stub knows its caller by an address alone, which another module could take over.
bool caller_stays_loaded(const Site& site) {
  const Module caller = module_at(site.key);
  return !(site.flags & kOpensFrame) || caller.is_permanent || caller.holds(site.pc);
}

bool count_in_stub(const Site& site, const Call& call) {
  if (const Patch* const known = patch_before(call.at.pc)) {
    Patch patch = *known;
    patch.stub = known->stub ? add_counting_stub(known->stub, known->call, site) : 0;
    patch.edit = redirect_edit(patch.call, patch.stub);
    return patch.stub && (patch.stub == known->stub || apply_patch(patch));
  }
  const HookCall entry = find_hook_call(call.at.pc);
  return entry.start && redirect(site, entry, [&] { return add_counting_stub(0, entry, site); });
}

Outcome patch_entry(const Site& site, const Call& call) {
  if (site.flags & kHidden) {
    if (is_needed_by_another(call, nullptr)) return Outcome::kNever;
    const HookCall entry = find_hook_call(call.at.pc);
    return entry.start && skip(site, entry) ? Outcome::kPatched : Outcome::kNever;
  }
  // Only the hook knows where rules have collection off.
  if (!site.counter || settings.has_rules || !caller_stays_loaded(site)) return Outcome::kNever;
  return count_in_stub(site, call) ? Outcome::kPatched : Outcome::kNever;
}

// When `attach` leaves, no thread may be running such a module, to keep it loaded meanwhile.
bool can_be_undone(const Site& site) {
  return !settings.is_attached || !(site.flags & kUnloadable);
}

// For a function that rules leave out where it is hot.
void guard_by_rules(Site& site) {
  arch::store(site.flags, site.flags & ~kWarming);
  const HookCall entry = can_be_undone(site) && settings.has_rules && (site.flags & kOpensFrame)
                             ? hook_call_before(site.pc)
                             : HookCall{};
  if (!entry.start) return;
  const auto guard = [&site](const HookCall& call) {
    redirect(site, call,
             [&call] { return make_rule_guard(call, learn_rule(call.start + call.size).rule); });
  };
  guard(entry);
  os::CodeRange code = {};
  os::frame_rule(site.pc, code);
  for (uintptr_t at = code.start; at < code.end; ++at) {
    const HookCall jump = hook_jump_at(at, code.end);
    const HookCall call = jump.start ? jump : hook_call_at(at, code.end);
    if (kind_of_hook(call.hook) == HookKind::kExit) guard(call);
  }
}

// Returns the start of that code, if any exit in it was patched.
uintptr_t restore_exits_around(uintptr_t pc) {
  const uintptr_t code_start = learn_rule(pc).function;
  const size_t undone = undo_patches(pc, [code_start](const Patch& patch) {
    return patch.is_exit && !patch.call.is_jump && patch.code_start == code_start;
  });
  return undone ? code_start : 0;
}

}  // namespace

void streamline(Site& site, const Call& call, bool is_tail) {
  const Lock lock(gate.sites_lock);
  arch::store(site.hits, 0);
  if (!(site.flags & kDropped)) return guard_by_rules(site);
  if (site.flags & kCountedBySite) assign_counter(site);
  // The wrapper of an import calls the hooks from our own code.
  const bool may_patch = settings.patches && !foreign_of(call.function) && can_be_undone(site);
  const Outcome outcome = !may_patch             ? Outcome::kNever
                          : call.key == kExitKey ? patch_exit(site, call, is_tail)
                                                 : patch_entry(site, call);
  if (outcome == Outcome::kTryLater) arch::store(site.hits, -kHitsBeforeRetrying);
  // A module that can be unloaded may come back unpatched, and its sites then warm up again.
  const bool warms_again =
      outcome == Outcome::kTryLater ||
      (outcome == Outcome::kPatched && ((site.flags & kUnloadable) || call.key == kExitKey));
  if (!warms_again) arch::store(site.flags, site.flags & ~kWarming);
}

void restore_function(uint32_t first, uintptr_t running) {
  unmute_function(first);
  undo_patches(running, [first](const Patch& patch) { return patch.function == first; });
  refresh_sites();
}

void restore_all_functions() {
  const Lock lock(gate.sites_lock);
  undo_patches(0, [](const Patch& /*patch*/) { return true; });
  first_calls.release();
  has_patched_shared_exits = false;
}

void restore_inlined_exits(const Call& call) {
  if (!arch::load(has_patched_shared_exits)) return;
  const Lock lock(gate.sites_lock);
  const uintptr_t code_start = restore_exits_around(call.at.pc);
  if (code_start && call.key != kExitKey)
    static_cast<void>(first_calls.push({code_start, call.at.pc, call.function, os::clock_ns()}));
}

void note_missed_exit_of(uintptr_t function) {
  if (!first_calls.size()) return;
  const Lock lock(gate.sites_lock);
  for (FirstCall& call : first_calls) {
    if (call.function == function && restore_exits_around(call.pc)) call.since_ns = os::clock_ns();
  }
}

void note_exit_of(uintptr_t function) {
  if (!first_calls.size()) return;
  const Lock lock(gate.sites_lock);
  first_calls.remove_if([function](const FirstCall& call) { return call.function == function; });
}

}  // namespace ticktree::runtime
