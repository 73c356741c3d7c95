//                             skipped                          redirected
//   call rel32         e8     test $imm32, %eax        a9      another rel32
//   call *rel32(%rip)  ff 15  test %edx, rel32(%rip)   85 15   addr32 call rel32   67 e8
//   jmp rel32          e9     ret                      c3      another rel32
//   jmp *rel32(%rip)   ff 25  ret                      c3      addr32 jmp rel32    67 e9
//
// Skipping changes one byte, and so works anywhere. A test changes only the flags, which no call
// keeps.
#include "runtime/arch/x86_64_jumps.h"
#include "runtime/hooks/code_edit.h"
#include "runtime/os/os.h"

namespace ticktree::runtime {
namespace {

using arch::displacement_target;
using arch::read_code;

// The bytes may only look like an instruction, and refer to nothing.
uintptr_t hook_in_slot(uintptr_t slot) {
  const bool is_slot = slot && slot % 8 == 0 && os::is_readable(slot);
  return is_slot && is_hook(read_code<uintptr_t>(slot)) ? read_code<uintptr_t>(slot) : 0;
}

HookCall if_hook(uintptr_t start, uint8_t size, bool is_jump) {
  const uintptr_t target = displacement_target(start + size);
  const uintptr_t hook = size == 5 ? hook_behind(target) : hook_in_slot(target);
  return hook ? HookCall{start, hook, size, is_jump} : HookCall{};
}

}  // namespace

uintptr_t hook_behind(uintptr_t address) {
  constexpr int kMostJumps = 3;  // A linker's thunk, our stub, and the PLT.
  for (int jumps = 0; !is_hook(address); ++jumps) {
    if (jumps == kMostJumps || !os::is_readable(address) ||
        !os::is_readable(address + arch::kLongestJumpStub - 8))
      return 0;
    const arch::Jump jump = arch::jump_at(address);
    if (!jump.target) return hook_in_slot(jump.slot);
    address = jump.target;
  }
  return address;
}

HookCall hook_call_before(uintptr_t return_address) {
  if (read_code<uint8_t>(return_address - 5) == 0xE8) return if_hook(return_address - 5, 5, false);
  const bool is_indirect = read_code<uint8_t>(return_address - 5) == 0x15 &&
                           read_code<uint8_t>(return_address - 6) == 0xFF;
  return is_indirect ? if_hook(return_address - 6, 6, false) : HookCall{};
}

HookCall hook_call_at(uintptr_t start, uintptr_t limit) {
  if (start + 5 <= limit && read_code<uint8_t>(start) == 0xE8) return if_hook(start, 5, false);
  return start + 6 <= limit && read_code<uint16_t>(start) == 0x15FF ? if_hook(start, 6, false)
                                                                    : HookCall{};
}

HookCall hook_jump_at(uintptr_t start, uintptr_t limit) {
  if (start + 5 <= limit && read_code<uint8_t>(start) == 0xE9) return if_hook(start, 5, true);
  return start + 6 <= limit && read_code<uint16_t>(start) == 0x25FF ? if_hook(start, 6, true)
                                                                    : HookCall{};
}

CodeEdit skip_edit(const HookCall& call) {
  const uint8_t opcode = call.is_jump ? 0xC3 : call.size == 5 ? 0xA9 : 0x85;
  return {call.start, 1, {opcode}};
}

CodeEdit redirect_edit(const HookCall& call, uintptr_t target) {
  constexpr uintptr_t kCacheLine = 64;
  const uint8_t opcode = call.is_jump ? 0xE9 : 0xE8;
  CodeEdit edit =
      call.size == 5 ? CodeEdit{call.start + 1, 4, {}} : CodeEdit{call.start, 6, {0x67, opcode}};
  if (edit.address % kCacheLine + edit.size > kCacheLine) return {};
  const auto displacement = static_cast<uint32_t>(target - (call.start + call.size));
  arch::copy_bytes(edit.bytes + edit.size - 4, &displacement, 4);
  return edit;
}

}  // namespace ticktree::runtime
