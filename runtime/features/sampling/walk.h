// The calls that lead from the nearest recorded frame to a sampled instruction. Protected.
#pragma once

#include "runtime/stream/thread.h"
#include "runtime/unwind/rules.h"
#include "runtime/unwind/unwinder.h"

namespace ticktree::runtime {

struct SampleWalk {
  static constexpr size_t kMostFrames = 128;  // Of those that are kept. The walk goes on past them.
  static constexpr size_t kMostSteps = 1024;

  // Innermost first: the instruction, as if it were a call, and then `size` return addresses.
  uintptr_t frames[1 + kMostFrames];
  size_t size;
  uint32_t dead_frames;
  bool is_cut;
};

// Unwinds only as far as the nearest recorded frame: the shadow stack has the rest. `leave_first`
// is `step_out` for the sampled instruction, which unlike a call may lie in a prologue or epilogue.
template <typename Stack, typename LeaveFirst>
void unwind(const Thread& thread, arch::Registers at, Stack& stack, const LeaveFirst& leave_first,
            SampleWalk& walk) {
  const Frame* const top = thread.top();
  const Frame* const root = thread.stack->frames;
  const Frame* frame = top;
  FrameRule rule = learn_rule(at.pc + 1).rule;
  walk.frames[0] = at.pc + 1;
  walk.size = walk.dead_frames = 0;
  walk.is_cut = true;
  for (size_t step = 0;
       step < SampleWalk::kMostSteps && (step ? step_out(at, rule, stack) : leave_first(at, rule));
       ++step) {
    while (frame != root && frame->cfa < at.sp) --frame;
    if (frame != root && frame->cfa == at.sp &&
        arch::strip_signature(frame->return_address) == at.pc) {
      walk.dead_frames = static_cast<uint32_t>(top - frame);
      walk.is_cut = step > SampleWalk::kMostFrames;
      return;
    }
    if (walk.size < SampleWalk::kMostFrames) walk.frames[++walk.size] = at.pc;
    rule = learn_rule(at.pc).rule;
  }
  if (rule.kind != FrameRule::kOutermost || walk.size == SampleWalk::kMostFrames) return;
  walk.is_cut = false;
  // A fiber that has called no hook since it was switched to is beneath none of the frames.
  walk.dead_frames = static_cast<uint32_t>(top - root);
}

}  // namespace ticktree::runtime
