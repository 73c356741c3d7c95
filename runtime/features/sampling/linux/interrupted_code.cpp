#include "runtime/features/sampling/linux/interrupted_code.h"

#include "runtime/features/sampling/places.h"
#include "runtime/features/sampling/samples.h"
#include "runtime/hooks/stubs.h"
#include "runtime/os/text.h"
#include "runtime/sites/sites.h"
#include "runtime/stack/repair.h"

#ifdef __aarch64__
#include "runtime/arch/aarch64_jumps.h"
#else
#include "runtime/arch/x86_64_jumps.h"
#endif

namespace ticktree::runtime {
namespace {

// Linkers describe the PLT by an expression or not at all, but it has pushed nothing when it jumps.
FrameRule rule_of_instruction(uintptr_t pc, const FrameRule& listed) {
  if (listed.kind != FrameRule::kUnknown || listed.is_in_link || !os::is_readable(pc) ||
      !os::is_readable(pc + arch::kLongestJumpStub))
    return listed;
#ifdef __aarch64__
  return arch::is_in_jump_stub(pc) ? FrameRule{.is_in_link = true} : listed;
#else
  constexpr int32_t kWord = sizeof(uintptr_t);
  return arch::jump_at(pc).slot ? FrameRule{kWord, -kWord, 0, false, FrameRule::kExact} : listed;
#endif
}

// Like `step_out`, from a leaf, a prologue or an epilogue.
bool step_out_by_link(arch::Registers& at, const FrameRule& rule, uintptr_t link,
                      ProbedStack& stack) {
  const uintptr_t cfa = rule.cfa(at);
  uintptr_t fp = at.fp;
  if (cfa < at.sp || (rule.saved_fp_offset && !stack.read(rule.saved_fp(cfa), fp))) return false;
  at = {arch::strip_signature(link), cfa, fp};
  return true;
}

}  // namespace

// In a static program our code is part of the program's module, and readers know it by its names.
bool is_profilers_code(uintptr_t address) {
  os::LoadedModule module;
  if (!os::find_module(address, module)) return is_in_stub(address);
  const Text path = text_of(module.loader_name);
  size_t start = path.size;
  while (start && path.data[start - 1] != '/') --start;
  const Text name = {path.data + start, path.size - start};
  return starts_with(name, text_of("libticktree.so")) || starts_with(name, text_of("libticktree_"));
}

uintptr_t function_of_place(uintptr_t address) { return address_of_function(address + 1); }

void find_calls_around(Thread& thread, arch::Registers at) {
  if (thread.stack->base || !thread.wakings) return;
  const FrameRule rule = rule_of_instruction(at.pc, learn_rule(at.pc + 1).rule);
  ++at.pc;
  find_open_calls(thread, at, rule);
}

void record_sample(Thread& thread, const Interruption& interruption, format::event::Sample sample) {
  if (!place_sample(thread, interruption.at.pc, sample)) return;
  ProbedStack stack(0);
  const auto leave_first = [&](arch::Registers& at, const FrameRule& listed) {
    const FrameRule rule = rule_of_instruction(at.pc, listed);
    return rule.is_in_link ? step_out_by_link(at, rule, interruption.link, stack)
                           : step_out(at, rule, stack);
  };
  SampleWalk walk;
  unwind(thread, interruption.at, stack, leave_first, walk);
  record_walk(thread, walk, sample);
}

}  // namespace ticktree::runtime
