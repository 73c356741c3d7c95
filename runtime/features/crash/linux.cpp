// Notes which thread ends the process. Only in the shared library, where libc's own functions can
// still be reached.
//
// An abort is seen on its way to libc. A fault takes a handler, so only a flight recording has one,
// and only for signals that the program leaves alone. The program is told that they still have
// their default action, and they end it as they would have.
#include <dlfcn.h>
#include <signal.h>

#include "runtime/base/settings.h"
#include "runtime/os/linux/stand_in.h"
#include "runtime/os/linux/syscall.h"
#include "runtime/os/os.h"
#include "runtime/os/upcalls.h"

namespace {

using namespace ticktree;
using Handler = void (*)(int);

struct {
  void (*abort)();
  void (*assert_fail)(const char*, const char*, unsigned, const char*);
  int (*sigaction)(int, const struct sigaction*, struct sigaction*);
  Handler (*signal)(int, Handler);
  Handler (*sysv_signal)(int, Handler);
} next;

void find_next() {
  if (arch::load(next.sysv_signal)) return;
  os::find_in_libc(next.abort, "abort");
  os::find_in_libc(next.assert_fail, "__assert_fail");
  os::find_in_libc(next.sigaction, "sigaction");
  os::find_in_libc(next.signal, "signal");
  os::find_in_libc(next.sysv_signal, "__sysv_signal");
}

// The kernel has reset the action. The signal comes again, unchanged, as this returns.
void on_fault(int number, siginfo_t* details, void* /*context*/) {
  runtime::upcall::on_crash();
  const long process = os::system_call(SYS_getpid);
  const long thread = os::system_call(SYS_gettid);
  if (os::system_call(SYS_rt_tgsigqueueinfo, process, thread, number, details) != 0)
    os::system_call(SYS_tgkill, process, thread, number);
}

Handler as_told(Handler handler) {
  return reinterpret_cast<void*>(handler) == reinterpret_cast<void*>(on_fault) ? SIG_DFL : handler;
}

}  // namespace

TICKTREE_STAND_IN(abort) void ticktree_libc_abort() {
  runtime::upcall::on_crash();
  find_next();
  next.abort();
}

TICKTREE_STAND_IN(__assert_fail)
void ticktree_libc___assert_fail(const char* claim, const char* file, unsigned line,
                                 const char* function) {
  runtime::upcall::on_crash();
  find_next();
  next.assert_fail(claim, file, line, function);
}

TICKTREE_STAND_IN(sigaction)
int ticktree_libc_sigaction(int number, const struct sigaction* action, struct sigaction* old) {
  find_next();
  const int result = next.sigaction(number, action, old);
  if (result == 0 && old && as_told(old->sa_handler) != old->sa_handler)
    arch::zero_bytes(old, sizeof *old);
  return result;
}

TICKTREE_STAND_IN(signal) Handler ticktree_libc_signal(int number, Handler handler) {
  find_next();
  return as_told(next.signal(number, handler));
}

TICKTREE_STAND_IN(__sysv_signal) Handler ticktree_libc___sysv_signal(int number, Handler handler) {
  find_next();
  return as_told(next.sysv_signal(number, handler));
}

namespace {

// Ahead of time: a program that crashes may hold the loader's lock, or have a broken heap.
__attribute__((constructor(102))) void prepare_for_crashes() {
  find_next();
  // In a plugin, or behind a sanitizer, the program's questions would not come to us.
  if (runtime::settings.mode != format::Mode::kFlight ||
      dlvsym(RTLD_DEFAULT, "sigaction", TICKTREE_GLIBC_VERSION) !=
          reinterpret_cast<void*>(ticktree_libc_sigaction))
    return;
  constexpr int kFaults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT, SIGSYS};
  for (const int number : kFaults) {
    struct sigaction action;
    if (next.sigaction(number, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_sigaction = on_fault;
    action.sa_flags = static_cast<int>(SA_SIGINFO | SA_RESETHAND);
    next.sigaction(number, &action, nullptr);
  }
}

}  // namespace
