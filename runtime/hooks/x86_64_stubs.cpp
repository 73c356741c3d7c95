// Guards and gates: the stubs that return at once if their hook would have nothing to do.
#include "runtime/hooks/stubs.h"
#include "runtime/hooks/x86_64_stub_area.h"

namespace ticktree::runtime {
namespace {

//   lea   cfa(%rsp or %rbp), %r10     the frame that the hook is called for
//   mov   %fs:this_thread, %r11
//   cmp   low(%r11), %r10             is it on the stack that the shadow stack is of,
//   jb    hook
//   mov   state(%r11), %r11           and beneath the top frame?
//   shr   $22, %r11
//   shl   $6, %r11
//   cmp   cfa(%r11), %r10
//   jae   hook
//
// `finish` may add to that, with the top frame in r11. The stub then returns.
template <typename Finish>
uintptr_t make_guard(const HookCall& call, const FrameRule& rule, const Finish& finish) {
  static_assert(State::kPositionBits == 22 && sizeof(Frame) == 64 && offsetof(Thread, state) == 0);
  StubArea* const area =
      call.is_jump || rule.kind == FrameRule::kExact ? stub_area_for(call.start) : nullptr;
  const uintptr_t hook = area ? area->jump_to(call.hook) : 0;
  if (!hook) return 0;
  const uintptr_t stub = area->next_cell();
  Assembler code(stub);
  if (!call.is_jump && rule.from_fp) {
    code.put(0x4C, 0x8D, 0x95).put32(rule.cfa_offset);
  } else {
    code.put(0x4C, 0x8D, 0x94, 0x24)
        .put32(sizeof(uintptr_t) + (call.is_jump ? 0 : rule.cfa_offset));
  }
  code.load_thread().put(0x4D, 0x3B, 0x53, offsetof(Thread, low)).jump_if(Assembler::kBelow, hook);
  code.put(0x4D, 0x8B, 0x1B).put(0x49, 0xC1, 0xEB, 22).put(0x49, 0xC1, 0xE3, 6);
  code.put(0x4D, 0x3B, 0x53, offsetof(Frame, cfa)).jump_if(Assembler::kAboveOrEqual, hook);
  finish(code, hook);
  return area->add(code.put(0xC3)) ? stub : 0;
}

}  // namespace

uintptr_t make_exit_guard(const HookCall& call, const FrameRule& rule) {
  return make_guard(call, rule, [](Assembler& /*code*/, uintptr_t /*hook*/) {});
}

//   testb $kPlain, ignores(%r11)      is collection off beneath the top frame,
//   je    hook
//   mov   slot(%r11), %r10            and, for an entry, is that frame intact?
//   mov   (%r10), %r10
//   cmp   return_address(%r11), %r10
//   jne   hook
uintptr_t make_rule_guard(const HookCall& call, const FrameRule& rule) {
  return make_guard(call, rule, [&call](Assembler& code, uintptr_t hook) {
    code.put(0x41, 0xF6, 0x43, offsetof(Frame, ignores), kPlain).jump_if(Assembler::kEqual, hook);
    if (kind_of_hook(call.hook) == HookKind::kExit) return;
    code.put(0x4D, 0x8B, 0x53, offsetof(Frame, slot)).put(0x4D, 0x8B, 0x12);
    code.put(0x4D, 0x3B, 0x53, offsetof(Frame, return_address)).jump_if(Assembler::kNotEqual, hook);
  });
}

// Open, a gate is `jmp *2(%rip)` with the hook's address after it. Closed, its first byte is `ret`.
uintptr_t make_gate(const HookCall& call) {
  StubArea* const area = stub_area_for(call.start);
  for (size_t i = 0; area && i < StubArea::kMostHooks; ++i) {
    if (!area->gated_hooks[i] && Assembler(area->gate(i))
                                     .put(0xC3, 0x25)
                                     .put32(2)
                                     .put(0, 0)
                                     .put32(call.hook)
                                     .put32(call.hook >> 32)
                                     .write())
      area->gated_hooks[i] = call.hook;
    if (area->gated_hooks[i] == call.hook) return area->gate(i);
  }
  return 0;
}

size_t set_gates(bool are_open) {
  size_t failed = 0;
  for (const StubArea& area : stub_areas) {
    for (size_t i = 0; i < StubArea::kMostHooks && area.gated_hooks[i]; ++i)
      failed += !Assembler(area.gate(i)).put(are_open ? 0xFF : 0xC3).write();
  }
  return failed;
}

bool is_in_stub(uintptr_t address) {
  for (const StubArea& area : stub_areas) {
    if (area.holds(address)) return true;
  }
  return false;
}

}  // namespace ticktree::runtime
