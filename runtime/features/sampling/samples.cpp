#include "runtime/features/sampling/samples.h"

#include "runtime/arch/x86_64_jumps.h"
#include "runtime/base/containers.h"
#include "runtime/base/settings.h"
#include "runtime/features/adaptive/review.h"
#include "runtime/features/sampling/places.h"
#include "runtime/stack/repair.h"
#include "runtime/stream/stream.h"
#include "runtime/unwind/rules.h"
#include "runtime/unwind/unwinder.h"

namespace ticktree::runtime {
namespace {

constexpr size_t kMostFrames = 128;  // Of those that are kept. The walk goes on past them.
constexpr size_t kMostSteps = 1024;

struct Walk {
  // Innermost first: the instruction, as if it were a call, and then `size` return addresses.
  uintptr_t frames[1 + kMostFrames];
  size_t size;
  uint32_t dead_frames;
  bool is_cut;
};

// Linkers describe the PLT by an expression or not at all, but it has pushed nothing when it jumps.
FrameRule rule_of_instruction(uintptr_t pc) {
  const FrameRule rule = learn_rule(pc + 1).rule;
  if (rule.kind != FrameRule::kUnknown || !os::is_readable(pc) ||
      !os::is_readable(pc + arch::kLongestJumpStub))
    return rule;
  constexpr int32_t kWord = sizeof(uintptr_t);
  return arch::jump_at(pc).slot ? FrameRule{kWord, -kWord, 0, false, FrameRule::kExact} : rule;
}

// Unwinds only as far as the nearest recorded frame: the shadow stack has the rest.
void unwind(const Thread& thread, arch::Registers at, Walk& walk) {
  const Frame* const top = thread.top();
  const Frame* const root = thread.stack->frames;
  const Frame* frame = top;
  ProbedStack stack(0);
  FrameRule rule = rule_of_instruction(at.pc);
  walk.frames[0] = at.pc + 1;
  walk.size = walk.dead_frames = 0;
  walk.is_cut = true;
  for (size_t step = 0; step < kMostSteps && step_out(at, rule, stack); ++step) {
    while (frame != root && frame->cfa < at.sp) --frame;
    if (frame != root && frame->cfa == at.sp && frame->return_address == at.pc) {
      walk.dead_frames = static_cast<uint32_t>(top - frame);
      walk.is_cut = step > kMostFrames;
      return;
    }
    if (walk.size < kMostFrames) walk.frames[++walk.size] = at.pc;
    rule = learn_rule(at.pc).rule;
  }
  if (rule.kind != FrameRule::kOutermost || walk.size == kMostFrames) return;
  walk.is_cut = false;
  // A fiber that has called no hook since it was switched to is beneath none of the frames.
  walk.dead_frames = static_cast<uint32_t>(top - root);
}

}  // namespace

void find_calls_around(Thread& thread, arch::Registers at) {
  if (thread.stack->base || !thread.wakings) return;
  const FrameRule rule = rule_of_instruction(at.pc++);
  find_open_calls(thread, at, rule);
}

void record_sample(Thread& thread, arch::Registers at, format::event::Sample sample) {
  if (thread.is_paused) return;
  arch::fetch_add(process->sampled_ns, sample.ns);
  {
    const Lock lock(gate.sites_lock);
    sample.place = place_id(at.pc);
  }
  if (sample.place == format::kProfilerPlace) {
    emit(thread, sample);
    if (settings.mutes) review_sample(thread, nullptr, 0, sample.ns);
    return;
  }
  Walk walk;
  unwind(thread, at, walk);
  sample.dead_frames = walk.dead_frames;
  {
    const Lock lock(gate.sites_lock);
    sample.stack = stack_id(walk.frames + 1, walk.size, walk.is_cut);
  }
  emit(thread, sample);
  // The last address lies in the recorded frame, unless the walk was cut.
  if (settings.mutes) review_sample(thread, walk.frames, walk.size + walk.is_cut, sample.ns);
}

}  // namespace ticktree::runtime
