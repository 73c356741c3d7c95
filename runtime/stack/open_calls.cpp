#include "runtime/stack/open_calls.h"

#include "runtime/base/containers.h"
#include "runtime/base/upcalls.h"
#include "runtime/stack/call_chain.h"
#include "runtime/stack/stacks.h"
#include "runtime/stream/stream.h"
#include "runtime/unwind/rules.h"
#include "runtime/unwind/unwinder.h"

namespace ticktree::runtime {
namespace {

struct OpenCall {
  EntryHook hook;
  arch::Registers caller;
};

EntryHook entry_hook_of(uintptr_t code_start) {
  if (!code_start) return {};
  {
    const Lock lock(gate.sites_lock);  // Its call may have been patched since.
    if (const KnownFunction* known = function_at(code_start))
      return {known->entry_pc, known->identity};
  }
  return upcall::find_entry_hook(code_start);
}

// Innermost first.
void collect(const Call& call, FrameRule rule, bool is_tail, Array<OpenCall>& calls) {
  arch::Registers at = call.at;
  if (is_tail) static_cast<void>(calls.push({entry_hook_of(call.function), at}));
  ProbedStack stack(at.sp);
  for (bool is_first = true;; is_first = false) {
    const uintptr_t inside = at.pc;
    if (!step_out(at, rule, stack)) return;
    const EntryHook hook = entry_hook_of(learn_rule(inside).function);
    // The hook that is running pushes its own frame.
    if (hook.pc && inside >= hook.pc + (is_first && call.key > kExitKey) && !calls.push({hook, at}))
      return count(Diagnostic::kLostEvents);
    rule = learn_rule(at.pc).rule;
  }
}

}  // namespace

void resume_call(Thread& thread, const EntryHook& hook, const arch::Registers& caller) {
  const FrameRule rule = learn_rule(hook.pc).rule;
  if (rule.kind != FrameRule::kExact) return;
  // The rule at the entry hook still leads to the caller, with the frame pointer as it was then.
  const uintptr_t base = caller.sp - rule.cfa_offset;
  const Call entry = {
      {hook.pc, rule.from_fp ? base - sizeof base : base, rule.from_fp ? base : caller.fp},
      caller.pc,
      hook.identity};
  const SiteRequest request = {SiteRequest::kOfEntry, {}, {}, thread.top()->cfa};
  const Site& site = learn_site(entry, request, thread.overflow_site);
  if (site.flags & thread.top()->ignores) return;
  if (!grow_stack(thread)) return count(Diagnostic::kLostEvents);
  const uint32_t id = site.flags & kIndirect ? learn_indirect_site(thread, site, entry) : site.id;
  fill_frame(thread.top(), site, caller.sp, entry.at.sp, 0);
  thread.top()[1].id = id;
  thread.top()[1].flags |= kWasOpen;
  emit_resume(thread);
}

void resume_open_calls(Thread& thread, const Call& call, const FrameRule& rule, bool is_tail) {
  Array<OpenCall> calls;
  collect(call, rule, is_tail, calls);
  // No hook has seen them entered, so they have been open ever since the hooks woke.
  const uint64_t now = thread.now;
  if (thread.woken_at && thread.woken_at < now)
    thread.now = thread.woken_at > thread.last_ticks ? thread.woken_at : thread.last_ticks;
  thread.woken_at = 0;
  for (size_t i = calls.size(); i--;) resume_call(thread, calls[i].hook, calls[i].caller);
  thread.now = now;
  calls.release();
}

}  // namespace ticktree::runtime
