// Frame rules from unwind codes. RtlVirtualUnwind would give one frame, and not the rule.
#include "runtime/os/windows/unwind_table.h"

#include "runtime/os/windows/upcalls.h"
#include "trace/format/checksum.h"

namespace ticktree::os {
namespace {

constexpr unsigned kRbp = 5;
constexpr uintptr_t kLongestCall = 6;
constexpr size_t kLongestLeaf = 16 << 10;

// Undoes a prologue. Offsets are from the stack pointer as the prologue leaves it.
struct Undoing {
  int32_t sp = 0;
  int32_t saved_fp = -1;
  int32_t frame_pointer = 0;
  unsigned frame_register = 0;
  bool is_machine_frame = false;

  void undo(const UnwindCode* code, const UnwindInfo& info) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(code + 1);
    const auto operand = [code, bytes] {
      return code->slots() == 2 ? 8 * format::load_unaligned<uint16_t>(bytes)
                                : format::load_unaligned<int32_t>(bytes);
    };
    switch (code->operation()) {
      case UnwindCode::kPush:
        if (code->detail() == kRbp) saved_fp = sp;
        sp += 8;
        break;
      case UnwindCode::kAllocateLarge:
        sp += operand();
        break;
      case UnwindCode::kAllocateSmall:
        sp += static_cast<int32_t>(8 * code->detail() + 8);
        break;
      case UnwindCode::kSetFrame:
        frame_register = info.frame & 15;
        frame_pointer = sp + (info.frame & 0xF0);
        break;
      case UnwindCode::kSave:
      case UnwindCode::kSaveFar:
        if (code->detail() == kRbp) saved_fp = operand();
        break;
      case UnwindCode::kMachineFrame:
        is_machine_frame = true;
        break;
      default:
        break;
    }
  }
};

}  // namespace

unsigned UnwindCode::slots() const {
  switch (operation()) {
    case kAllocateLarge:
      return detail() ? 3 : 2;
    case kSave:
    case kSaveVector:
      return 2;
    case kSaveFar:
    case kSpare:
    case kSaveVectorFar:
      return 3;
    default:
      return 1;
  }
}

FunctionEntry FunctionEntry::parent() const {
  return {image, info().flags() & UNW_FLAG_CHAININFO
                     ? reinterpret_cast<const RUNTIME_FUNCTION*>(info().tail())
                     : nullptr};
}

FunctionEntry FunctionEntry::primary() const {
  FunctionEntry part = *this;
  while (part.parent().entry) part = part.parent();
  return part;
}

FunctionEntry find_function_entry(Image image, uintptr_t address) {
  if (!image.base) return {};
  const IMAGE_DATA_DIRECTORY table = image.directory(IMAGE_DIRECTORY_ENTRY_EXCEPTION);
  const auto* entries = image.at<const RUNTIME_FUNCTION>(table.VirtualAddress);
  for (size_t low = 0, high = table.Size / sizeof *entries; low < high;) {
    const size_t middle = (low + high) / 2;
    const RUNTIME_FUNCTION* entry = entries + middle;
    if (address - image.base < entry->BeginAddress) {
      high = middle;
    } else if (address - image.base >= entry->EndAddress) {
      low = middle + 1;
    } else {
      while (entry->UnwindData & 1) entry = image.at<RUNTIME_FUNCTION>(entry->UnwindData - 1);
      return {image, entry};
    }
  }
  return {image, nullptr};
}

FrameRule frame_rule(uintptr_t return_address, CodeRange& function) {
  function = {};
  const uintptr_t pc = runtime::upcall::undo_redirection(return_address);
  const FunctionEntry found = find_function_entry(pc - 1);
  if (!found.image.base) return {};
  if (!found.entry) {
    // A frameless leaf, whose exits have to be matched to its entry if it is muted or hidden.
    if (const uintptr_t entry = found.image.penter_before(pc, kLongestLeaf))
      function = {entry - 1, pc};
    return {8, -8, 0, false, FrameRule::kExact};
  }
  const RUNTIME_FUNCTION& primary = *found.primary().entry;
  function = {found.image.base + primary.BeginAddress, found.image.base + primary.EndAddress};

  const uintptr_t reached = pc - found.image.base - found.entry->BeginAddress;
  Undoing frame;
  for (FunctionEntry part = found; part.entry; part = part.parent()) {
    const UnwindInfo& info = part.info();
    for (const UnwindCode* code = info.codes(); code < info.codes() + info.slots;
         code += code->slots()) {
      if (part.entry != found.entry || code->end <= reached) frame.undo(code, info);
    }
  }
  // Only rbp is known to us, but straight after the prologue the stack pointer has not moved yet.
  const bool from_fp = frame.frame_register == kRbp;
  const bool is_at_start =
      found.entry == &primary && reached <= found.info().prologue_size + kLongestCall;
  if (frame.is_machine_frame || (frame.frame_register && !from_fp && !is_at_start)) return {};
  const int32_t cfa = frame.sp + 8;
  // A save at the CFA itself is in the caller's home space, and 0 would say that there is none.
  return {from_fp ? cfa - frame.frame_pointer : cfa, -8,
          frame.saved_fp < 0      ? 0
          : frame.saved_fp == cfa ? FrameRule::kAtCfa
                                  : frame.saved_fp - cfa,
          from_fp, FrameRule::kExact};
}

}  // namespace ticktree::os

#ifdef TICKTREE_MICROSOFT_DIALECT
// Jumped to by ticktree_caller_fp, so its return address is in the function that asks.
extern "C" uintptr_t ticktree_learn_caller_fp(int32_t* place, uintptr_t cfa, uintptr_t rbp) {
  ticktree::os::CodeRange code;
  const ticktree::FrameRule rule =
      ticktree::os::frame_rule(reinterpret_cast<uintptr_t>(_ReturnAddress()), code);
  // The stub takes negative offsets only, so it counts from the end of the home space.
  ticktree::arch::store(*place,
                        rule.saved_fp_offset ? static_cast<int32_t>(rule.saved_fp(0)) - 32 : 1);
  return rule.saved_fp_offset ? *reinterpret_cast<const uintptr_t*>(rule.saved_fp(cfa)) : rbp;
}
#else
extern "C" uintptr_t ticktree_learn_caller_fp(int32_t*, uintptr_t, uintptr_t rbp) { return rbp; }
#endif
