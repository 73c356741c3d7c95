#include "runtime/features/sampling/windows/outside_sample.h"

#include "runtime/features/sampling/places.h"
#include "runtime/features/sampling/samples.h"
#include "runtime/hooks/windows/redirect.h"
#include "runtime/os/windows/unwind_table.h"
#include "runtime/sites/sites.h"
#include "trace/format/checksum.h"

namespace ticktree::runtime {
namespace {

constexpr int32_t kWord = sizeof(uintptr_t);
constexpr FrameRule kNoFrame = {kWord, -kWord, 0, false, FrameRule::kExact};

struct CopiedStack {
  const format::OutsideSample& taken;
  const uint8_t* copy;
  const Frame& top;

  bool read(uintptr_t address, uintptr_t& value) const {
    if (address % kWord) return false;
    if (address - taken.sp < taken.stack_bytes) {
      value = format::load_unaligned<uintptr_t>(copy + (address - taken.sp));
      return true;
    }
    // A large frame outgrows the copy, but the walk ends at the top one's return address.
    constexpr uintptr_t kHomeSpace = 32;
    value = address == reinterpret_cast<uintptr_t>(top.slot) ? top.return_address : 0;
    return top.id && top.sp && address >= top.sp && address < top.cfa + kHomeSpace;
  }
};

// Unwind data does not describe epilogues. By the ABI they are known by their code: once the stack
// pointer has been moved, there are only pops, and then a return or a jump out of the function.
FrameRule rule_in_epilogue(const os::FunctionEntry& part, uintptr_t pc) {
  constexpr uint8_t kPop = 0x58;
  constexpr uint8_t kPopRbp = 0x5D;
  constexpr size_t kLongestStep = 5;
  int32_t popped = 0;
  int32_t fp_offset = -1;
  for (; part.image.holds_code(pc, kLongestStep); popped += kWord) {
    const auto* const first = reinterpret_cast<const uint8_t*>(pc);
    const uint8_t* const code = first + ((*first & 0xF0) == 0x40 || *first == 0xF3);
    if ((*code & 0xF8) == kPop) {
      if (*first == kPopRbp) fp_offset = popped;
      pc = reinterpret_cast<uintptr_t>(code + 1);
      continue;
    }
    bool leaves = *code == 0xC3 || *code == 0xC2;
    // A jump through a register leaves only if it has REX.W; a switch's has none.
    if (*code == 0xFF && (code[1] & 0x38) == 0x20)
      leaves = popped || code[1] == 0x25 || (*first & 0xF8) == 0x48;
    if (*first == 0xE9 || *first == 0xEB) {
      const uintptr_t target = *first == 0xEB ? pc + 2 + static_cast<int8_t>(first[1])
                                              : pc + 5 + format::load_unaligned<int32_t>(first + 1);
      // gcc gives the cold part of a function an entry of its own, which starts inside the frame.
      const os::FunctionEntry there = os::find_function_entry(part.image, target);
      leaves = popped || !there.entry ||
               (target == part.image.base + there.primary().entry->BeginAddress &&
                (there.info().prologue_size || !there.info().slots));
    }
    if (!leaves) break;
    const int32_t cfa = popped + kWord;
    return {cfa, -kWord, fp_offset < 0 ? 0 : fp_offset - cfa, false, FrameRule::kExact};
  }
  return {};
}

// `listed` is that of a call which ends one byte on, by when a one-byte push would have run.
FrameRule rule_of_instruction(uintptr_t pc, const FrameRule& listed) {
  const os::FunctionEntry part = os::find_function_entry(pc);
  if (!part.entry) return listed;
  const uintptr_t reached = pc - part.image.base - part.entry->BeginAddress;
  if (reached < part.info().prologue_size) {
    if (reached) return learn_rule(pc).rule;
    if (!part.parent().entry) return kNoFrame;
  }
  const FrameRule rule = rule_in_epilogue(part, pc);
  return rule.leads_out() ? rule : listed;
}

}  // namespace

bool is_profilers_code(uintptr_t address) {
  return os::image_at(address).base == os::own_image().base ||
         os::undo_redirection(address) != address;
}

// A frameless leaf has no unwind data to say where it starts, so that is left to its symbol.
uintptr_t function_of_place(uintptr_t address) {
  return os::find_function_entry(address).entry ? address_of_function(address + 1) : 0;
}

void record_outside_sample(Thread& thread, const format::OutsideSample& taken,
                           const uint8_t* stack_copy) {
  format::event::Sample sample = {};
  sample.cpu_ns = sample.ns = taken.ns;
  sample.preempted_ns = taken.preempted_ns;
  if (!place_sample(thread, taken.pc, sample)) return;
  const CopiedStack stack = {taken, stack_copy, *thread.top()};
  const auto leave_first = [&stack](arch::Registers& at, const FrameRule& listed) {
    return step_out(at, rule_of_instruction(at.pc, listed), stack);
  };
  SampleWalk walk;
  unwind(thread, {taken.pc, taken.sp, taken.fp}, stack, leave_first, walk);
  for (size_t i = 1; i <= walk.size; ++i) walk.frames[i] = os::undo_redirection(walk.frames[i]);
  record_walk(thread, walk, sample);
}

}  // namespace ticktree::runtime
