// Notes how each child ended, as its parent learns it: a process that is killed cannot say so
// itself. Only in the shared library, where libc's own functions can still be reached.
#include <sys/resource.h>
#include <sys/wait.h>

#include "runtime/base/state.h"
#include "runtime/hooks/protected.h"
#include "runtime/os/linux/stand_in.h"
#include "runtime/os/os.h"
#include "runtime/os/text.h"
#include "runtime/output/journal.h"

namespace {

using namespace ticktree;

constexpr int kSignalled = 128;  // A shell adds this to the signal's number.

struct {
  pid_t (*wait)(int*);
  pid_t (*waitpid)(pid_t, int*, int);
  pid_t (*wait3)(int*, int, rusage*);
  pid_t (*wait4)(pid_t, int*, int, rusage*);
  int (*waitid)(idtype_t, id_t, siginfo_t*, int);
} libc;

// Ahead of time, since a signal handler may wait, and may not call the loader.
__attribute__((constructor(102))) void find_waits() {
  if (arch::load(libc.waitid)) return;
  os::find_in_libc(libc.wait, "wait");
  os::find_in_libc(libc.waitpid, "waitpid");
  os::find_in_libc(libc.wait3, "wait3");
  os::find_in_libc(libc.wait4, "wait4");
  os::find_in_libc(libc.waitid, "waitid");
}

void note_child(pid_t child, int status) {
  // The child of a vfork has its parent's journal.
  if (!arch::load(runtime::gate.recording) || runtime::process->pid != os::process_id()) return;
  runtime::protect([=](runtime::Thread& /*thread*/) {
    char name[20];
    char value[12];
    TextBuilder(name) << "child " << static_cast<uint32_t>(child);
    TextBuilder(value) << static_cast<uint32_t>(status);
    runtime::journal_property(name, text_of(value));
  });
}

template <typename Wait>
pid_t wait_and_note(int* status, Wait wait) {
  find_waits();
  int own = 0;
  if (!status) status = &own;
  const pid_t child = wait(status);
  if (child > 0 && WIFEXITED(*status)) note_child(child, WEXITSTATUS(*status));
  if (child > 0 && WIFSIGNALED(*status)) note_child(child, kSignalled + WTERMSIG(*status));
  return child;
}

}  // namespace

TICKTREE_STAND_IN(wait) pid_t ticktree_libc_wait(int* status) {
  return wait_and_note(status, [](int* to) { return libc.wait(to); });
}

TICKTREE_STAND_IN(waitpid) pid_t ticktree_libc_waitpid(pid_t which, int* status, int options) {
  return wait_and_note(status, [=](int* to) { return libc.waitpid(which, to, options); });
}

TICKTREE_STAND_IN(wait3) pid_t ticktree_libc_wait3(int* status, int options, rusage* usage) {
  return wait_and_note(status, [=](int* to) { return libc.wait3(to, options, usage); });
}

TICKTREE_STAND_IN(wait4)
pid_t ticktree_libc_wait4(pid_t which, int* status, int options, rusage* usage) {
  return wait_and_note(status, [=](int* to) { return libc.wait4(which, to, options, usage); });
}

TICKTREE_STAND_IN(waitid)
int ticktree_libc_waitid(idtype_t type, id_t which, siginfo_t* details, int options) {
  find_waits();
  const int result = libc.waitid(type, which, details, options);
  if (result != 0 || !details || details->si_pid <= 0) return result;
  if (details->si_code == CLD_EXITED) note_child(details->si_pid, details->si_status);
  if (details->si_code == CLD_KILLED || details->si_code == CLD_DUMPED)
    note_child(details->si_pid, kSignalled + details->si_status);
  return result;
}
