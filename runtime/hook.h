// The hot path. All that it does not expect goes to dispatch.h.
#pragma once

#include "runtime/dispatch.h"

namespace ticktree::runtime {

TICKTREE_ALWAYS_INLINE void enter(const Call& call) {
  if (arch::load(gate.counter_hooks)) [[likely]] {
    Thread& thread = *this_thread;
    const State state = thread.load_state();
    Frame* const top = state.top();
    if (const Site* site = find_site(call.at.pc, call.key, call.function)) [[likely]] {
      const uintptr_t cfa = site->rule.cfa(call.at);
      if (site->flags & top->ignores) {
        if (!(site->flags & (kPatchable | kUnloadable)) &&
            is_surely_beneath(thread, *top, *site, cfa) &&
            (!is_tallied(thread, *top, *site) ||
             commit_word(thread, state, format::kTallyTag | site->id, 0)))
          return;
      } else if (top->key == cfa + site->parent_distance && top[1].key != kCeiling) [[likely]] {
        const uint64_t now = arch::read_counter();
        fill_frame(top, *site, cfa, call.at.sp, now);
        if (commit(thread, state, site->id, now, +1)) [[likely]]
          return;
      }
    }
  }
  enter_generally(call.at.pc, call.at.sp, call.at.fp, call.key, call.function);
}

// `is_tail` says that the hook was jumped to, with the function's frame already gone.
template <HookShape kShape>
TICKTREE_ALWAYS_INLINE void leave(const arch::Registers& at, uintptr_t function, bool is_tail) {
  if (arch::load(gate.counter_hooks)) [[likely]] {
    Thread& thread = *this_thread;
    const State state = thread.load_state();
    const Frame& top = *state.top();
    if (top.function == function && (is_tail ? top.cfa : top.sp) == at.sp &&
        !(top.flags & (kRegion | kWatched))) [[likely]] {
      if (commit(thread, state, format::kExit, arch::read_counter(), -1)) [[likely]]
        return;
    } else if ((top.ignores & kPlain) && at.sp >= thread.low) {
      // The exit of a call that was dropped.
      if (kShape == HookShape::kBare ? at.sp + sizeof at.pc < top.cfa
                                     : at.sp < top.cfa && top.function != function)
        return;
    }
  }
  leave_unmatched(at.pc, at.sp, at.fp, function, is_tail);
}

}  // namespace ticktree::runtime
