// Steps from a frame to its caller's. It reads the stack through one of the two classes here, so a
// wrong rule or a smashed stack ends the walk, and never faults.
#pragma once

#include "runtime/os/os.h"

namespace ticktree::runtime {

// A stretch of stack that is known to be mapped. It needs no system call.
struct KnownStack {
  uintptr_t low;
  uintptr_t size;

  TICKTREE_ALWAYS_INLINE bool read(uintptr_t address, uintptr_t& value) const {
    if (address - low >= size) return false;
    value = *reinterpret_cast<const uintptr_t*>(address);
    return true;
  }
};

// Any stack: the system is asked about each new page. Protected.
class ProbedStack {
 public:
  explicit ProbedStack(uintptr_t readable) : page_(readable / kSmallestPage) {}

  bool read(uintptr_t address, uintptr_t& value) {
    if (address % sizeof value || (address / kSmallestPage != page_ && !os::is_readable(address)))
      return false;
    page_ = address / kSmallestPage;
    value = *reinterpret_cast<const uintptr_t*>(address);
    return true;
  }

 private:
  static constexpr uintptr_t kSmallestPage = 4096;

  uintptr_t page_;
};

// Moves `at` to the caller of the frame that `rule` describes, whose stack pointer is that frame's
// CFA. False, with `at` unchanged, if there is no way out.
template <typename Stack>
TICKTREE_ALWAYS_INLINE bool step_out(arch::Registers& at, const FrameRule& rule, Stack& stack) {
  if (!rule.leads_out()) return false;
  uintptr_t cfa = rule.cfa(at);
  uintptr_t fp = at.fp;
  uintptr_t pc = 0;
  if (rule.kind == FrameRule::kRealigned && (!stack.read(cfa, cfa) || !stack.read(fp, fp)))
    return false;
  if (cfa <= at.sp || !stack.read(cfa + rule.return_offset, pc)) return false;
  // After an epilogue the table still names the slot, which is then below the stack pointer.
  const uintptr_t saved_fp = rule.saved_fp(cfa);
  if (rule.saved_fp_offset && saved_fp >= at.sp && !stack.read(saved_fp, fp)) return false;
  at = {arch::strip_signature(pc), cfa, fp};
  return true;
}

}  // namespace ticktree::runtime
