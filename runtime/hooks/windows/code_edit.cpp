//   call _penter, _pexit       a nop of five bytes, or across two cache lines a short jump
//   call of another hook       test $imm32, %eax
//   jmp to another hook        ret
//
// Flags are live around MSVC's hooks, so their calls cannot become a test. Calls are only skipped:
// there are no stubs to redirect them to.
#include "runtime/hooks/code_edit.h"

#include "runtime/arch/x86_64_jumps.h"
#include "runtime/os/windows/loader.h"
#include "runtime/os/windows/unwind_table.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the compilers chose these names.
extern "C" {
void _penter();
void _pexit();
void __cyg_profile_func_enter(void*, void*);
void __cyg_profile_func_exit(void*, void*);
}
// NOLINTEND(bugprone-reserved-identifier)

namespace ticktree::runtime {
namespace {

constexpr uint8_t kSize = 5;
constexpr uint8_t kCall = 0xE8;
constexpr uint8_t kJump = 0xE9;

// Incremental linking puts a jump before each function.
template <typename Hook>
bool is(uintptr_t address, Hook* hook) {
  const auto named = reinterpret_cast<uintptr_t>(hook);
  return address == named || address == os::own_image().behind_jumps(named);
}

// Compilers call their hooks directly, which leads to the jump that the import library has.
HookCall if_hook(uintptr_t start, uintptr_t limit, uint8_t opcode) {
  if (start + kSize > limit || arch::read_code<uint8_t>(start) != opcode) return {};
  const uintptr_t target = arch::displacement_target(start + kSize);
  // Another module could be unloaded while it is read.
  const os::Image image = os::image_at(start);
  const uintptr_t hook = image.base && image.holds_code(target) ? hook_behind(target) : 0;
  return hook ? HookCall{start, hook, kSize, opcode == kJump} : HookCall{};
}

}  // namespace

HookKind kind_of_hook(uintptr_t address) {
  if (is(address, _penter)) return HookKind::kBareEntry;
  if (is(address, __cyg_profile_func_enter)) return HookKind::kEntry;
  return is(address, _pexit) || is(address, __cyg_profile_func_exit) ? HookKind::kExit
                                                                     : HookKind::kNone;
}

uintptr_t hook_behind(uintptr_t address) {
  const os::Image image = os::image_at(address);
  const uintptr_t target = image.base ? image.behind_jumps(address) : 0;
  return is_hook(target) ? target : 0;
}

HookCall hook_call_before(uintptr_t return_address) {
  return hook_call_at(return_address - kSize, return_address);
}

HookCall hook_call_at(uintptr_t start, uintptr_t limit) { return if_hook(start, limit, kCall); }
HookCall hook_jump_at(uintptr_t start, uintptr_t limit) { return if_hook(start, limit, kJump); }

CodeEdit skip_edit(const HookCall& call) {
  constexpr uintptr_t kCacheLine = 64;
  const bool is_entry = is(call.hook, _penter);
  if (!is_entry && !is(call.hook, _pexit))
    return {call.start, 1, {call.is_jump ? uint8_t{0xC3} : uint8_t{0xA9}}};
  if (call.is_jump) return {};
  const uintptr_t room = kCacheLine - call.start % kCacheLine;
  if (room >= kSize)
    return {call.start, kSize, {0x0F, 0x1F, 0x44, 0, is_entry ? os::kSkippedPenter : uint8_t{0}}};
  // A frameless leaf is known by its entry, which a jump would not show.
  if (room < 2 || (is_entry && !os::find_function_entry(call.start).entry)) return {};
  return {call.start, 2, {0xEB, kSize - 2}};
}

CodeEdit redirect_edit(const HookCall& /*call*/, uintptr_t /*target*/) { return {}; }

}  // namespace ticktree::runtime
