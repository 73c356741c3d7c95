#include "runtime/hooks/windows/redirect.h"

#include "runtime/os/windows/text.h"
#include "runtime/os/windows/unwind_table.h"

extern "C" void ticktree_redirected_return();

namespace ticktree::os {
namespace {

constexpr size_t kMostThunks = 1U << 19;
constexpr size_t kThunkBytes = 16;
constexpr size_t kThunksPerPage = arch::kPageBytes / kThunkBytes;
constexpr int kUserShadowStackPolicy = 15;

// In one piece, because unwind data refers to it by 32-bit offsets. Thunk 0 is never returned to:
// its jump is the way to `forward_exception`.
struct Thunks {
  uint8_t code[kMostThunks][kThunkBytes];
  uintptr_t targets[kMostThunks];
  RUNTIME_FUNCTION entries[kMostThunks];
  uintptr_t hook;
  DWORD unwind_data[kMostThunks * 8];
};

constexpr size_t kJumpOffset = 7;
constexpr size_t kLargestUnwindWords = 1 + 128 + 1;

Thunks* thunks;
size_t used_thunks;
size_t used_words;
bool has_shadow_stack;

DWORD offset_of(const void* place) {
  return static_cast<DWORD>(static_cast<const char*>(place) - reinterpret_cast<char*>(thunks));
}

EXCEPTION_DISPOSITION forward_exception(EXCEPTION_RECORD* record, void* frame, CONTEXT* context,
                                        DISPATCHER_CONTEXT* dispatch) {
  dispatch->ControlPc = undo_redirection(dispatch->ControlPc);
  const FunctionEntry caller = find_function_entry(dispatch->ControlPc - 1);
  const DWORD* const handler = caller.primary().info().tail();
  dispatch->ImageBase = caller.image.base;
  dispatch->FunctionEntry = const_cast<RUNTIME_FUNCTION*>(caller.entry);
  dispatch->LanguageHandler = reinterpret_cast<PEXCEPTION_ROUTINE>(caller.image.base + *handler);
  dispatch->HandlerData = const_cast<DWORD*>(handler + 1);
  return dispatch->LanguageHandler(record, frame, context, dispatch);
}

RUNTIME_FUNCTION* find_thunk_entry(DWORD64 pc, void* /*context*/) {
  return &thunks->entries[(pc - reinterpret_cast<uintptr_t>(thunks)) / kThunkBytes];
}

// A page is written once, so no memory is ever both writable and executable.
bool write_page(size_t first) {
  //                                   call [hook]       nop   jmp [target]
  constexpr uint8_t kCode[kThunkBytes] = {0xFF, 0x15, 0, 0, 0, 0,    0x90, 0xFF,
                                          0x25, 0,    0, 0, 0, 0xCC, 0xCC, 0xCC};
  for (size_t i = first; i < first + kThunksPerPage; ++i) {
    uint8_t* const code = thunks->code[i];
    const auto refer = [code](size_t end, const void* place) {
      const DWORD distance = offset_of(place) - offset_of(code + end);
      arch::copy_bytes(code + end - 4, &distance, 4);
    };
    arch::copy_bytes(code, kCode, kThunkBytes);
    refer(6, &thunks->hook);
    refer(kJumpOffset + 6, &thunks->targets[i]);
  }
  DWORD before = 0;
  return VirtualProtect(thunks->code[first], arch::kPageBytes, PAGE_EXECUTE_READ, &before);
}

bool open_thunks() {
  static bool has_failed;
  if (thunks || has_failed) return !has_failed;
  arch::store(thunks, static_cast<Thunks*>(Memory::allocate(sizeof(Thunks))));
  const auto base = reinterpret_cast<uintptr_t>(thunks);
  has_failed = !thunks || !write_page(0) ||
               !RtlInstallFunctionTableCallback(base | 3, base, sizeof Thunks::code,
                                                find_thunk_entry, nullptr, nullptr);
  if (has_failed) return false;
  thunks->hook = reinterpret_cast<uintptr_t>(ticktree_redirected_return);
  thunks->targets[used_thunks++] = reinterpret_cast<uintptr_t>(forward_exception);
  return true;
}

// The whole chain as one prologue of no length. Null if it does not fit.
const UnwindInfo* copy_unwind_data(const FunctionEntry& caller) {
  if (used_words + kLargestUnwindWords > sizeof Thunks::unwind_data / sizeof(DWORD)) return nullptr;
  auto* const copy = reinterpret_cast<UnwindInfo*>(thunks->unwind_data + used_words);
  auto* const codes = reinterpret_cast<UnwindCode*>(copy + 1);
  const UnwindInfo& primary = caller.primary().info();
  *copy = {static_cast<uint8_t>(primary.flags() << 3 | 1), 0, 0, primary.frame};
  for (FunctionEntry part = caller; part.entry; part = part.parent()) {
    const UnwindInfo& info = part.info();
    for (const UnwindCode* code = info.codes(); code < info.codes() + info.slots;
         code += code->slots()) {
      if (code->operation() == UnwindCode::kEpilogue) continue;
      if (copy->slots + code->slots() > 255) return nullptr;
      arch::copy_bytes(codes + copy->slots, code, code->slots() * sizeof *code);
      codes[copy->slots].end = 0;
      copy->slots = static_cast<uint8_t>(copy->slots + code->slots());
    }
  }
  auto* const handler = const_cast<DWORD*>(copy->tail());
  *handler = offset_of(thunks->code[0] + kJumpOffset);
  used_words = static_cast<size_t>(handler + 1 - thunks->unwind_data);
  return copy;
}

}  // namespace

void prepare_redirection() {
  BOOL(WINAPI * read_policy)(HANDLE, int, void*, SIZE_T);
  find_function(L"kernel32.dll", "GetProcessMitigationPolicy", read_policy);
  DWORD policy = 0;
  has_shadow_stack =
      read_policy &&
      read_policy(GetCurrentProcess(), kUserShadowStackPolicy, &policy, sizeof policy) &&
      (policy & 1);
}

bool may_redirect() { return !has_shadow_stack; }

uintptr_t make_thunk(uintptr_t return_address) {
  const FunctionEntry caller = find_function_entry(return_address - 1);
  if (!caller.entry || !open_thunks() || used_thunks == kMostThunks) return 0;
  const UnwindInfo* const info = copy_unwind_data(caller);
  if (!info || (used_thunks % kThunksPerPage == 0 && !write_page(used_thunks))) return 0;
  const size_t index = used_thunks++;
  const uint8_t* const code = thunks->code[index];
  thunks->targets[index] = return_address;
  thunks->entries[index].BeginAddress = offset_of(code);
  thunks->entries[index].EndAddress = offset_of(code + kThunkBytes);
  thunks->entries[index].UnwindData = offset_of(info);
  return reinterpret_cast<uintptr_t>(code);
}

uintptr_t undo_redirection(uintptr_t address) {
  const Thunks* const all = arch::load(thunks);
  const uintptr_t index = (address - reinterpret_cast<uintptr_t>(all)) / kThunkBytes;
  return all && index < kMostThunks ? all->targets[index] : address;
}

}  // namespace ticktree::os
