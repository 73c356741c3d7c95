#include "runtime/hooks/dispatch.h"

#include "runtime/hooks/patching.h"
#include "runtime/hooks/protected.h"
#include "runtime/hooks/silence.h"
#include "runtime/hooks/slow_path.h"
#include "runtime/stack/call_chain.h"
#include "runtime/stream/counters.h"
#include "runtime/unwind/rules.h"

namespace ticktree::runtime {
namespace {

// The call that follows a longjmp overwrites the outermost dead frame's return address, but may
// leave the inner ones' alone. Deeper jumps than this are caught by the next direct call.
constexpr int kFramesChecked = 24;

bool are_intact(const Frame* frame) {
  for (int i = 0; i < kFramesChecked && frame->id; ++i, --frame) {
    if (!frame->is_intact()) return false;
  }
  return true;
}

bool is_open_on_same_cfa(const Frame* top, uint32_t id) {
  for (const Frame* frame = top; frame->id && frame->cfa == top->cfa; --frame) {
    if (frame->id == id) return true;
  }
  return false;
}

bool is_still_loaded(const Site& site, const Call& call) {
  return fingerprint_at(call.at.pc, !call.function) == site.fingerprint;
}

bool try_drop(Thread& thread, State state, Site& site, const Call& call) {
  const Frame& top = *state.top();
  const bool is_counted = is_tallied(thread, top, site);
  const bool needs_no_path = is_counted && (site.flags & kCountedBySite);
  if (!needs_no_path && !is_surely_beneath(thread, top, site, site.rule.true_cfa(call.at)))
    return false;
  if (is_hot(site)) return false;
  if ((site.flags & kUnloadable) && !(top.flags & kUnloadable) && !is_still_loaded(site, call))
    return false;
  if (!is_counted) return true;
  if (needs_no_path) {
    const uint16_t counter = arch::load(site.counter);
    return counter ? count_call(thread, counter)
                   : try_commit(thread, state,
                                {thread, read_clock(), format::event::Counted{site.id, 1}}, 0);
  }
  const uint32_t id =
      site.flags & kIndirect ? find_indirect_site(thread, top, site, call) : site.id;
  return id && commit_word(thread, state, format::kTallyTag | id, 0);
}

bool try_enter(Thread& thread, const Call& call) {
  const State state = thread.load_state();
  Frame* const top = state.top();
  Site* const site = find_site(call.at.pc, call.key, call.function);
  if (!site) return false;
  if (site->flags & top->ignores) return try_drop(thread, state, *site, call);
  const uintptr_t cfa = site->rule.true_cfa(call.at);
  uint32_t id = site->id;
  if (site->flags & kIndirect) {
    const bool replaces_top = cfa == top->cfa && (site->flags & kOpensFrame);
    id = replaces_top ? 0 : find_indirect_site(thread, *top, *site, call);
    if (!id || ((site->flags & kUnloadable) && !is_still_loaded(*site, call))) return false;
  } else if (!is_under(thread, top, *site, call)) {
    return false;
  }
  if (top[1].key == kCeiling || (cfa == top->cfa && is_open_on_same_cfa(top, id))) return false;
  const Event event(thread, thread.is_paused ? 0 : read_clock(), id);
  fill_frame(top, *site, cfa, call.at.sp, thread.is_paused ? 0 : event.ticks);
  top[1].id = id;
  return try_commit(thread, state, event, +1);
}

bool try_leave(Thread& thread, const Call& call, bool is_tail) {
  const State state = thread.load_state();
  const Frame& top = *state.top();
  const bool is_same_function = top.function == call.function && top.id && !(top.flags & kRegion);
  if (!is_same_function || (is_tail ? top.cfa : top.sp) != call.at.sp || (top.flags & kWatched)) {
    Site* const site = find_site(call.at.pc, call.key, call.function);
    if (!site || (site->flags & kGuessed)) return false;
    const uintptr_t cfa = is_tail ? call.at.sp : site->rule.true_cfa(call.at);
    if (!is_same_function || cfa != top.cfa) {
      const bool was_dropped = (site->flags & kDropped) || (top.ignores & kPlain);
      return was_dropped && cfa >= thread.low && cfa < top.cfa + (top.function != call.function) &&
             !is_hot(*site);
    }
  }
  return try_commit(thread, state,
                    Event(thread, thread.is_paused ? 0 : read_clock(), format::kExit), -1);
}

// True now and then, so that the thread goes protected, where it may fall silent.
bool has_long_been_paused(Thread& thread) {
  return thread.is_paused && ++thread.paused_hooks % kPausedHooksPerLook == 0;
}

HookShape shape_of(uintptr_t function) {
  return function ? HookShape::kArguments : HookShape::kBare;
}

TICKTREE_NOINLINE void leave_generally(uintptr_t pc, uintptr_t sp, uintptr_t fp, uintptr_t function,
                                       bool is_tail) {
  if (is_too_early()) return;
  if (arch::load(silence)) return pass_silently(pc, is_tail ? function : 0);
  const Call call = {{pc, sp, fp}, kExitKey, function};
  Thread* const thread = this_thread;
  if (get_in_order(thread) && try_leave(*thread, call, is_tail)) return;
  protect(shape_of(function), [&](Thread& owner) { leave_with_repair(owner, call, is_tail); });
}

}  // namespace

bool is_under(const Thread& thread, const Frame* top, const Site& site, const Call& call) {
  const uintptr_t cfa = site.rule.true_cfa(call.at);
  if (top->key == cfa + site.parent_distance) return true;
  return (site.flags & kRoams) && is_surely_beneath(thread, *top, site, cfa) && are_intact(top) &&
         (!(site.flags & kUnloadable) || is_still_loaded(site, call));
}

void enter_generally(uintptr_t pc, uintptr_t sp, uintptr_t fp, uintptr_t key, uintptr_t function) {
  if (arch::load(silence)) return pass_silently(pc, 0);
  if (is_too_early()) return;
  const Call call = {{pc, sp, fp}, key, function};
  Thread* const thread = this_thread;
  if (get_in_order(thread) && !has_long_been_paused(*thread) && try_enter(*thread, call)) return;
  protect(shape_of(function), [&call](Thread& owner) { enter_with_repair(owner, call); });
}

// The exit of a muted or hidden call needs no frame, and is worth a path with no set-up.
void leave_unmatched(uintptr_t pc, uintptr_t sp, uintptr_t fp, uintptr_t function, bool is_tail) {
  if (arch::load(gate.counter_hooks)) {
    const Thread& thread = *this_thread;
    const Frame& top = *thread.top();
    const bool is_beneath = sp >= thread.low && (function ? sp < top.cfa && top.function != function
                                                          : sp + sizeof pc < top.cfa);
    const Site* const site = is_beneath ? find_site(pc, kExitKey, function) : nullptr;
    if (site && (site->flags & kDropped) && !(site->flags & kWarming)) return;
  }
  leave_generally(pc, sp, fp, function, is_tail);
}

}  // namespace ticktree::runtime
