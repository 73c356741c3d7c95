#include "runtime/features/foreign/foreign.h"

#include "runtime/features/arguments/arguments.h"
#include "runtime/hooks/hook.h"
#include "runtime/hooks/protected.h"
#include "runtime/os/text.h"
#include "runtime/output/journal.h"
#include "runtime/sites/sites.h"
#include "runtime/stream/stream.h"
#include "runtime/unwind/rules.h"

namespace ticktree::runtime {
namespace {

uintptr_t identity_of(const Foreign& foreign) {
  return reinterpret_cast<uintptr_t>(&foreign) | kForeignBit;
}

static_assert(offsetof(Foreign, target) == 24, "the trampoline reads it");

// RuleFinder would clobber the arguments in vector registers, so these copies of its rules are
// checked against a count of loaded modules instead.
struct CallerRule {
  FrameRule rule;
  uint32_t generation;
};
Memo<CallerRule> caller_rules;
uint32_t module_generation;

TICKTREE_NOINLINE FrameRule learn_caller_rule(uintptr_t pc) {
  FrameRule rule = {};
  protect([&](Thread& /*thread*/) {
    const uint32_t generation = arch::load(module_generation);
    rule = learn_rule(pc).rule;
    const Lock lock(gate.rules_lock);
    caller_rules.put(pc, {rule, generation});
  });
  return rule;
}

// How many bytes above `caller.sp` may be arguments. They all lie within the caller's frame.
TICKTREE_ALWAYS_INLINE size_t argument_bytes(const arch::Registers& caller) {
  constexpr size_t kMost = 4096;
  const CallerRule* const known = caller_rules.find(caller.pc);
  const FrameRule rule = known && known->generation == arch::load(module_generation)
                             ? known->rule
                             : learn_caller_rule(caller.pc);
  if (rule.kind == FrameRule::kExact) [[likely]] {
    const size_t size = (rule.cfa(caller) - caller.sp - sizeof caller.pc) & ~size_t{7};
    return size < kMost ? size : kMost;
  }
  return os::is_readable(caller.sp + kMost - 8) ? kMost : (0 - caller.sp) % arch::kPageBytes;
}

}  // namespace

void ticktree_enter_foreign_(const Foreign& foreign, void* call_site) {
  enter(
      {TICKTREE_CALLER_REGISTERS(), reinterpret_cast<uintptr_t>(call_site), identity_of(foreign)});
}

void ticktree_leave_foreign_(const Foreign& foreign) {
  leave<HookShape::kArguments>(TICKTREE_CALLER_REGISTERS(), identity_of(foreign), false);
}

// Behind the trampoline of arch/. `frame` is its saved frame pointer, below the return address.
extern "C" TICKTREE_HIDDEN size_t ticktree_enter_import(const Foreign& foreign,
                                                        const uintptr_t* frame) {
  const Call call = {TICKTREE_CALLER_REGISTERS(), frame[1], identity_of(foreign)};
  enter(call);
#ifdef TICKTREE_HAS_FENTRY
  if (arch::load(ticktree_has_captures)) [[unlikely]]
    record_import_arguments(foreign, frame, call);
#endif
  return argument_bytes({frame[1], reinterpret_cast<uintptr_t>(frame + 2), frame[0]});
}

extern "C" TICKTREE_HIDDEN void ticktree_leave_import(const Foreign& foreign,
                                                      [[maybe_unused]] const uintptr_t* frame) {
#ifdef TICKTREE_HAS_FENTRY
  if (arch::load(ticktree_has_captures)) [[unlikely]]
    record_import_result(foreign, frame,
                         {TICKTREE_CALLER_REGISTERS(), kExitKey, identity_of(foreign)});
#endif
  leave<HookShape::kArguments>(TICKTREE_CALLER_REGISTERS(), identity_of(foreign), false);
}

void ticktree_note_wait_(format::Code code, const format::Fields& fields) {
  if (Thread* const thread = this_thread; get_in_order(thread)) {
    if (thread->is_paused) return;
    const State state = thread->load_state();
    Event event(*thread, read_clock(), code);
    event.add(fields);
    if (try_commit(*thread, state, event, 0)) return;
  }
  protect([&](Thread& thread) {
    if (!thread.is_paused) emit_fields(thread, code, fields);
  });
}

uint32_t ticktree_site_of_path_(const char* path) {
  uint32_t id = format::kUnknownSite;
  protect([&](Thread& /*thread*/) {
    const Lock lock(gate.sites_lock);
    id = define_site({format::SiteKind::kPath}, name_text(path));
  });
  return id;
}

void ticktree_note_module_() { arch::fetch_add(module_generation, 1); }

uint64_t ticktree_ticks_() { return arch::load(gate.recording) ? read_clock() : 0; }

void ticktree_note_property_(const char* name, const char* value) {
  protect([=](Thread& /*thread*/) { journal_property(name, text_of(value)); });
}

}  // namespace ticktree::runtime
