//             skipped                      redirected
//   bl hook   nop                          another bl
//   b hook    b to a stub that returns     another b
//
// While other threads run it, the architecture lets an instruction be exchanged only among a few:
// b, bl and nop are among them, and ret is not.
#include "runtime/arch/aarch64_jumps.h"
#include "runtime/hooks/aarch64_stubs.h"
#include "runtime/hooks/code_edit.h"
#include "runtime/os/os.h"

// As hooks.cpp names them.
#ifdef TICKTREE_GLIBC_VERSION
extern "C" void entry_hook() asm("ticktree_enter");
extern "C" void exit_hook() asm("ticktree_leave");
#else
extern "C" void entry_hook() asm("__cyg_profile_func_enter");
extern "C" void exit_hook() asm("__cyg_profile_func_exit");
#endif

namespace ticktree::runtime {
namespace {

constexpr uint8_t kSize = 4;

HookCall if_hook(uintptr_t start, uintptr_t limit, uint32_t opcode) {
  if (start % kSize || start + kSize > limit ||
      (arch::instruction_at(start) & ~arch::kBranchOffset) != opcode)
    return {};
  const uintptr_t hook = hook_behind(arch::branch_target(start));
  return hook ? HookCall{start, hook, kSize, opcode == arch::kBranch} : HookCall{};
}

CodeEdit edit_to(const HookCall& call, uint32_t instruction) {
  CodeEdit edit = {call.size == kSize ? call.start : 0, kSize, {}};
  arch::copy_bytes(edit.bytes, &instruction, kSize);
  return edit;
}

}  // namespace

HookKind kind_of_hook(uintptr_t address) {
  return address == reinterpret_cast<uintptr_t>(entry_hook)  ? HookKind::kEntry
         : address == reinterpret_cast<uintptr_t>(exit_hook) ? HookKind::kExit
                                                             : HookKind::kNone;
}

uintptr_t hook_behind(uintptr_t address) {
  constexpr int kMostJumps = 3;  // A linker's veneer, our stub, and the PLT.
  for (int jumps = 0; !is_hook(address); ++jumps) {
    if (jumps == kMostJumps || address % kSize || !os::is_readable(address) ||
        !os::is_readable(address + arch::kLongestJumpStub - 8))
      return 0;
    const arch::Jump jump = arch::jump_at(address);
    if (!jump.target) {
      const bool is_slot = jump.slot && jump.slot % 8 == 0 && os::is_readable(jump.slot);
      const uintptr_t held = is_slot ? *reinterpret_cast<const uintptr_t*>(jump.slot) : 0;
      return is_hook(held) ? held : 0;
    }
    address = jump.target;
  }
  return address;
}

HookCall hook_call_before(uintptr_t return_address) {
  return hook_call_at(return_address - kSize, return_address);
}

HookCall hook_call_at(uintptr_t start, uintptr_t limit) {
  return if_hook(start, limit, arch::kBranchAndLink);
}

HookCall hook_jump_at(uintptr_t start, uintptr_t limit) {
  return if_hook(start, limit, arch::kBranch);
}

CodeEdit skip_edit(const HookCall& call) {
  constexpr uint32_t kNop = 0xD503201F;
  return call.is_jump ? redirect_edit(call, return_stub_near(call.start)) : edit_to(call, kNop);
}

CodeEdit redirect_edit(const HookCall& call, uintptr_t target) {
  constexpr uintptr_t kReach = 128U << 20;
  const uintptr_t distance = target - call.start;
  if (!target || distance + kReach >= 2 * kReach) return {};
  return edit_to(call, (call.is_jump ? arch::kBranch : arch::kBranchAndLink) |
                           (distance / kSize & arch::kBranchOffset));
}

}  // namespace ticktree::runtime
