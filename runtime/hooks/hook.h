// The hot path. All that it does not expect goes to dispatch.h.
//
// Its order is chosen to need few registers: saving them would be a fifth of its instructions.
#pragma once

#include "runtime/hooks/dispatch.h"
#include "runtime/stream/counters.h"

namespace ticktree::runtime {

// These two return false if they did nothing.
TICKTREE_ALWAYS_INLINE bool enter_quickly(const Call& call) {
  if (!arch::load(gate.counter_hooks)) [[unlikely]]
    return false;
  const Site* const site = find_site(call.at.pc, call.key, call.function);
  if (!site) [[unlikely]]
    return false;
  const uintptr_t cfa = site->rule.cfa(call.at);
  Thread& thread = *this_thread;
  const State state = thread.load_state();
  Frame* const top = state.top();
  if (site->flags & top->ignores) [[unlikely]] {
    if (site->flags & (kWarming | kUnloadable)) return false;
    if (site->counter && !(top->ignores & kPlain)) return count_call(thread, site->counter);
    if (!is_surely_beneath(thread, *top, *site, cfa)) return false;
    return !is_tallied(thread, *top, *site) ||
           (!(site->flags & (kIndirect | kCountedBySite)) &&
            commit_word(thread, state, format::kTallyTag | site->id, 0));
  }
  if (top->key != cfa + site->parent_distance || top[1].key == kCeiling) [[unlikely]]
    return false;
  // Work hides under a slow counter only if it is spread evenly between the two readings.
  const uint64_t now = arch::read_counter();
  fill_frame(top, *site, cfa, call.at.sp, now);
  return commit(thread, state, site->id, now, +1);
}

// `is_tail` says that the hook was jumped to, with the function's frame already gone.
template <HookShape kShape>
TICKTREE_ALWAYS_INLINE bool leave_quickly(uintptr_t sp, uintptr_t function, bool is_tail) {
  if (!arch::load(gate.counter_hooks)) [[unlikely]]
    return false;
  Thread& thread = *this_thread;
  const State state = thread.load_state();
  const Frame& top = *state.top();
  if (top.function == function && (is_tail ? top.cfa : top.sp) == sp &&
      !(top.flags & (kRegion | kWatched))) [[likely]]
    return commit(thread, state, format::kExit, arch::read_counter(), -1);
  // The exit of a call that was dropped.
  return (top.ignores & kPlain) && sp >= thread.low &&
         (kShape == HookShape::kBare ? sp + sizeof sp < top.cfa
                                     : sp < top.cfa && top.function != function);
}

TICKTREE_ALWAYS_INLINE void enter(const Call& call) {
  if (!enter_quickly(call)) [[unlikely]]
    enter_generally(call.at.pc, call.at.sp, call.at.fp, call.key, call.function);
}

template <HookShape kShape>
TICKTREE_ALWAYS_INLINE void leave(const arch::Registers& at, uintptr_t function, bool is_tail) {
  if (!leave_quickly<kShape>(at.sp, function, is_tail)) [[unlikely]]
    leave_unmatched(at.pc, at.sp, at.fp, function, is_tail);
}

}  // namespace ticktree::runtime
