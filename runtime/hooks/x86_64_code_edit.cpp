//   call rel32         e8        becomes   test $imm32, %eax      a9
//   call *rel32(%rip)  ff 15     becomes   test %edx, rel32(%rip) 85 15
//   jmp rel32          e9        becomes   ret                    c3
//   jmp *rel32(%rip)   ff 25     becomes   ret                    c3
//
// A test changes only the flags, which no call keeps.
#include "runtime/hooks/code_edit.h"
#include "runtime/os/os.h"
#include "trace/format/checksum.h"

namespace ticktree::arch {
namespace {

template <typename T>
T read(uintptr_t address) {
  return format::load_unaligned<T>(reinterpret_cast<const uint8_t*>(address));
}

// What the last four bytes of an instruction refer to.
uintptr_t target_of(uintptr_t end) { return end + read<int32_t>(end - 4); }

// The bytes may only look like an instruction, and refer to nothing.
bool slot_holds_hook(uintptr_t slot, IsHook is_hook) {
  return slot % 8 == 0 && os::is_readable(slot) && is_hook(read<uintptr_t>(slot));
}

bool leads_to_hook(uintptr_t code, IsHook is_hook) {
  constexpr uint32_t kEndbr64 = 0xFA1E0FF3;
  constexpr uint8_t kBndPrefix = 0xF2;
  if (is_hook(code)) return true;
  if (code % 8 || !os::is_readable(code)) return false;
  if (read<uint32_t>(code) == kEndbr64 && os::is_readable(code + 8)) code += 4;
  if (read<uint8_t>(code) == kBndPrefix) ++code;
  // In a static program, the linker has made a stub's jump direct.
  if (read<uint8_t>(code) == 0xE9) return is_hook(target_of(code + 5));
  return read<uint16_t>(code) == 0x25FF && slot_holds_hook(target_of(code + 6), is_hook);
}

}  // namespace

CodeEdit skip_call(uintptr_t pc, IsHook is_hook) {
  if (read<uint8_t>(pc - 5) == 0xE8 && leads_to_hook(target_of(pc), is_hook)) return {pc - 5, 0xA9};
  if (read<uint8_t>(pc - 5) == 0x15 && read<uint8_t>(pc - 6) == 0xFF &&
      slot_holds_hook(target_of(pc), is_hook))
    return {pc - 6, 0x85};
  return {};
}

bool is_skipped_call(uintptr_t pc, const CodeEdit& undo, IsHook is_hook) {
  const uint8_t now = read<uint8_t>(undo.address);
  return undo.byte == 0xE8 ? now == 0xA9 && leads_to_hook(target_of(pc), is_hook)
                           : now == 0x85 && slot_holds_hook(target_of(pc), is_hook);
}

CodeEdit skip_tail_jump(uintptr_t at, uintptr_t end, IsHook is_hook) {
  const bool is_direct =
      at + 5 <= end && read<uint8_t>(at) == 0xE9 && leads_to_hook(target_of(at + 5), is_hook);
  const bool is_indirect =
      at + 6 <= end && read<uint16_t>(at) == 0x25FF && slot_holds_hook(target_of(at + 6), is_hook);
  return is_direct || is_indirect ? CodeEdit{at, 0xC3} : CodeEdit{};
}

}  // namespace ticktree::arch
