#include "runtime/features/sampling/linux/signal.h"

#include <ucontext.h>

#include "runtime/os/linux/auxiliary_vector.h"
#include "runtime/os/linux/syscall.h"

#ifdef __x86_64__
// The instructions by which unwinders and debuggers know a signal frame that has no unwind table.
extern "C" TICKTREE_HIDDEN void ticktree_signal_return();
asm(".pushsection .text\n"
    "nop\n"
    "ticktree_signal_return: movq $15, %rax\n"
    "syscall\n"
    ".popsection");
#endif

namespace ticktree::runtime {
namespace {

using os::system_call;

// As the kernel has it, which is not as libc does.
struct Action {
  void (*handler)(int, siginfo_t*, void*);
  uint64_t flags;
  void (*restorer)();
  uint64_t mask;
};

Action libcs_action;
void (*sample_handler)(const Interruption&);

Interruption::Cause cause_of(const siginfo_t& details) {
  if (details.si_code == SI_QUEUE) return Interruption::kRequest;
  if (details.si_code != SI_TIMER) return Interruption::kPerf;
  return details.si_value.sival_int == kGreetingValue ? Interruption::kGreeting
                                                      : Interruption::kTimer;
}

void on_signal(int number, siginfo_t* details, void* context) {
  auto& saved = *static_cast<ucontext_t*>(context);
  if (details->si_code == SI_TIMER || details->si_code == SI_QUEUE || details->si_code > 0) {
#ifdef __aarch64__
    const mcontext_t& registers = saved.uc_mcontext;
    const arch::Registers at = {registers.pc, registers.sp, registers.regs[29]};
    const uintptr_t link = registers.regs[30];
#else
    const greg_t* const registers = saved.uc_mcontext.gregs;
    const arch::Registers at = {static_cast<uintptr_t>(registers[REG_RIP]),
                                static_cast<uintptr_t>(registers[REG_RSP]),
                                static_cast<uintptr_t>(registers[REG_RBP])};
    const uintptr_t link = 0;
#endif
    return sample_handler({cause_of(*details), at, link, *details, saved});
  }
  if (!(libcs_action.flags & SA_SIGINFO)) return;
  // Cancellation does not return, so it has to run under the mask that it would have had.
  const uint64_t mask = *reinterpret_cast<const uint64_t*>(&saved.uc_sigmask) | libcs_action.mask |
                        uint64_t{1} << (kSampleSignal - 1);
  system_call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, nullptr, sizeof mask);
  libcs_action.handler(number, details, context);
}

}  // namespace

bool catch_sample_signal(void (*handler)(const Interruption&)) {
  Action current = {};
  if (system_call(SYS_rt_sigaction, kSampleSignal, nullptr, &current, sizeof current.mask) != 0)
    return false;
  if (current.handler == on_signal) return true;
  sample_handler = handler;
  libcs_action = current;
  Action ours = {on_signal, SA_SIGINFO | SA_RESTART | SA_ONSTACK, nullptr, ~uint64_t{0}};
#ifdef __x86_64__  // On Arm the way back is the kernel's.
  // glibc's own way back has the unwind table that a cancelled thread needs.
  constexpr uint64_t kHasRestorer = 0x04000000;
  ours.flags |= kHasRestorer;
  ours.restorer = current.flags & SA_SIGINFO ? current.restorer : ticktree_signal_return;
#endif
  Action replaced = {};
  if (system_call(SYS_rt_sigaction, kSampleSignal, &ours, &replaced, sizeof ours.mask) != 0)
    return false;
  if (replaced.handler != on_signal) libcs_action = replaced;
  return true;
}

stack_t current_signal_stack() {
  stack_t stack = {};
  system_call(SYS_sigaltstack, nullptr, &stack);
  return stack;
}

void set_signal_stack(const stack_t& stack) { system_call(SYS_sigaltstack, &stack, nullptr); }

bool has_room_for_samples(const stack_t& stack) {
  constexpr unsigned long kSignalFrameSize = 51;  // AT_MINSIGSTKSZ, which older headers lack.
#ifdef __aarch64__
  constexpr size_t kLargestUsualFrame = 5120;
#else
  constexpr size_t kLargestUsualFrame = 3632;
#endif
  constexpr size_t kForHostsHandler = 8U << 10;
  const size_t frame = os::auxiliary_value(kSignalFrameSize);
  return stack.ss_size >= 2 * (frame ? frame : kLargestUsualFrame) + kForHostsHandler;
}

}  // namespace ticktree::runtime
