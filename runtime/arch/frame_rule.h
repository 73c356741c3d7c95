// How to get from the registers at one place in a function to that function's frame.
//
// A frame is known by its canonical frame address (CFA): the stack pointer before the call that
// made it. Unlike the stack pointer, that is the same throughout a function and in the bodies
// inlined into it, and it does not depend on how large the function's own frame is.
#pragma once

#include "runtime/arch/compiler.h"

namespace ticktree {

struct FrameRule {
  enum Kind : uint8_t {
    kUnknown,  // No unwind table, or one that says more than this can.
    kExact,
    kRealigned,  // `cfa` gives the place where the CFA is stored.
    kOutermost,  // The first frame of a thread or fiber.
    kSignal,     // The kernel's frame, below a handler.
  };

  // An offset of 0 to the saved frame pointer, as in MSVC's home space.
  static constexpr int32_t kAtCfa = 1;

  int32_t cfa_offset;
  int32_t return_offset;    // From the CFA to the saved return address.
  int32_t saved_fp_offset;  // Likewise; 0 if the frame pointer is still the caller's.
  bool from_fp;
  Kind kind;
  // With kUnknown, on Arm: the return address is in the link register, which only a sample knows.
  bool is_in_link;

  TICKTREE_ALWAYS_INLINE bool leads_out() const { return kind == kExact || kind == kRealigned; }
  TICKTREE_ALWAYS_INLINE uintptr_t cfa(const arch::Registers& at) const {
    return (from_fp ? at.fp : at.sp) + cfa_offset;
  }
  TICKTREE_ALWAYS_INLINE uintptr_t true_cfa(const arch::Registers& at) const {
    return kind == kRealigned ? *reinterpret_cast<const uintptr_t*>(cfa(at)) : cfa(at);
  }
  TICKTREE_ALWAYS_INLINE uintptr_t saved_fp(uintptr_t cfa) const {
    return cfa + (saved_fp_offset & ~kAtCfa);
  }
  TICKTREE_ALWAYS_INLINE const uintptr_t* return_slot(uintptr_t cfa) const {
    return reinterpret_cast<const uintptr_t*>(cfa + return_offset);
  }
};

}  // namespace ticktree
