#include "runtime/features/sampling/linux/interrupted_wait.h"

#include <errno.h>
#include <time.h>

#include "runtime/arch/x86_64_jumps.h"
#include "runtime/os/linux/syscall.h"

namespace ticktree::runtime {
namespace {

using arch::read_code;

constexpr int kLongestRepeatedMs = 1000;
constexpr uintptr_t kSyscallBytes = 2;

// -1 if it cannot be told.
long interrupted_call(const Interruption& interruption) {
  constexpr uint16_t kSyscall = 0x050F;
  constexpr uint8_t kMoveToEax = 0xB8;
  const greg_t* const registers = interruption.saved.uc_mcontext.gregs;
  const uintptr_t pc = interruption.at.pc;
  if (registers[REG_RAX] != -EINTR || !os::is_readable(pc - 8) ||
      read_code<uint16_t>(pc - kSyscallBytes) != kSyscall)
    return -1;
  if (interruption.details.si_errno &&
      interruption.details.si_pid ==
          format::identity_of_wait(registers[REG_RDI], registers[REG_RSI], interruption.at.sp, pc))
    return interruption.details.si_errno - 1;
  return read_code<uint8_t>(pc - 7) == kMoveToEax ? read_code<int32_t>(pc - 6) : -1;
}

// Both also hold for a wait with no limit.
bool is_short_ms(greg_t timeout) { return static_cast<int>(timeout) <= kLongestRepeatedMs; }
bool is_short(greg_t timeout) {
  if (!timeout) return true;
  if (!os::is_readable(timeout) || !os::is_readable(timeout + sizeof(time_t))) return false;
  const timespec& time = *reinterpret_cast<const timespec*>(timeout);
  return time.tv_sec == 0 || (time.tv_sec == kLongestRepeatedMs / 1000 && time.tv_nsec == 0);
}

bool may_repeat(long number, const greg_t* registers) {
  constexpr long kEpollPwait2 = 441;
  constexpr greg_t kFutexOperation = 0x7F;
  constexpr greg_t kFutexWaitUntil = 9;
  const greg_t first = registers[REG_RDI];
  const greg_t second = registers[REG_RSI];
  const greg_t third = registers[REG_RDX];
  const greg_t fourth = registers[REG_R10];
  switch (number) {
    case SYS_pause:
    case SYS_rt_sigsuspend:
    case SYS_msgrcv:
    case SYS_msgsnd:
    case SYS_semop:
    // The kernel has left the remaining time in the argument of these three.
    case SYS_select:
    case SYS_pselect6:
    case SYS_ppoll:
      return true;
    case SYS_poll:
      return is_short_ms(third);
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
      return is_short_ms(fourth);
    case kEpollPwait2:
    case SYS_semtimedop:
      return is_short(fourth);
    case SYS_rt_sigtimedwait:
      return is_short(third);
    case SYS_nanosleep:
      return first == second || is_short(first);
    case SYS_clock_nanosleep:
      return (second & TIMER_ABSTIME) || third == fourth || is_short(third);
    case SYS_futex:
      return (second & kFutexOperation) == kFutexWaitUntil || is_short(fourth);
    default:
      return false;
  }
}

// It would have interrupted the wait too.
bool has_signal_of_host(const ucontext_t& saved) {
  uint64_t pending = 0;
  os::system_call(SYS_rt_sigpending, &pending, sizeof pending);
  return pending & ~*reinterpret_cast<const uint64_t*>(&saved.uc_sigmask) &
         ~(uint64_t{1} << (kSampleSignal - 1));
}

}  // namespace

void restart_interrupted_wait(const Interruption& interruption) {
  greg_t* const registers = interruption.saved.uc_mcontext.gregs;
  const long number = interrupted_call(interruption);
  if (!may_repeat(number, registers) || has_signal_of_host(interruption.saved)) return;
  registers[REG_RAX] = number;
  registers[REG_RIP] -= kSyscallBytes;
}

}  // namespace ticktree::runtime
