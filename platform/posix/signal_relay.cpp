#include "platform/posix/signal_relay.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cstring>

namespace ticktree::platform {
namespace {

using Clock = std::chrono::steady_clock;

// Two deliveries this close are one signal: systemd and `timeout` signal a job's processes in turn.
constexpr std::chrono::nanoseconds kSameSignalWithin = std::chrono::milliseconds(20);

// `pkill ticktree` means the launcher, and must not look like a signal to the whole group.
void rename_as_witness() {
  constexpr const char* kName = "signal-witness";
  prctl(PR_SET_NAME, kName);
  const int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
  std::size_t size = 0;
  std::array<char, 4096> buffer{};
  for (ssize_t part = 0; (part = read(file, buffer.data(), buffer.size())) > 0;) size += part;
  close(file);
  // The arguments lie in one piece that starts with the name, unless a loader was given the name.
  if (size && size <= buffer.size() && std::strcmp(buffer.data(), program_invocation_name) == 0)
    std::strncpy(program_invocation_name, kName, size - 1);
}

// Is asked for a signal's number, and answers whether it has had that one, until the socket closes.
[[noreturn]] void be_witness(int socket) {
  rename_as_witness();
  std::array<Clock::time_point, NSIG> last_seen{};
  for (int number = 0; recv(socket, &number, sizeof number, 0) == sizeof number;) {
    // Two that were pending here have merged, while the launcher may have had them one by one.
    const bool is_recent = Clock::now() - last_seen.at(number) < kSameSignalWithin;
    const timespec patience = {0, is_recent ? 0 : kSameSignalWithin.count()};
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, number);
    const bool is_pending = sigtimedwait(&wanted, nullptr, &patience) == number;
    if (is_pending) last_seen.at(number) = Clock::now();
    const bool has_had = is_pending || is_recent;
    send(socket, &has_had, sizeof has_had, MSG_NOSIGNAL);
  }
  _exit(0);
}

}  // namespace

SignalRelay::SignalRelay() {
  sigfillset(&relayed_);
  // Job control stops and continues the launcher together with the program.
  for (const int number : {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT}) sigdelset(&relayed_, number);
  sigprocmask(SIG_BLOCK, &relayed_, &first_mask_);
  const struct sigaction by_default {};  // Ignoring SIGCHLD would discard the program's status.
  sigaction(SIGCHLD, &by_default, &first_child_action_);

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  witness_ = fork();
  if (witness_ == 0) {
    close(ends[0]);
    be_witness(ends[1]);
  }
  close(ends[1]);
  socket_ = ends[0];
}

SignalRelay::~SignalRelay() {
  if (witness_ > 0) {
    kill(witness_, SIGKILL);
    waitpid(witness_, nullptr, 0);
  }
  close(socket_);
  // What is still pending was meant for the program, and must not cut the sealing short.
  const timespec at_once = {};
  while (sigtimedwait(&relayed_, nullptr, &at_once) > 0) {
  }
  restore();
}

void SignalRelay::restore() const {
  sigaction(SIGCHLD, &first_child_action_, nullptr);
  sigprocmask(SIG_SETMASK, &first_mask_, nullptr);
}

bool SignalRelay::witness_has_had(const siginfo_t& signal) const {
  bool has_had = false;
  if (witness_ > 0) kill(witness_, SIGCONT);  // If it is stopped, it would never answer.
  if (send(socket_, &signal.si_signo, sizeof signal.si_signo, MSG_NOSIGNAL) > 0 &&
      recv(socket_, &has_had, sizeof has_had, 0) > 0)
    return has_had;
  // With no witness, as under a limit on processes, only the terminal's signals are known.
  return signal.si_code == SI_KERNEL;
}

int SignalRelay::wait_for(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t signal{};
    if (sigwaitinfo(&relayed_, &signal) < 0 || signal.si_signo == SIGCHLD) continue;
    const bool was_for_group = witness_has_had(signal);
    // A program that has left our group gets nothing through it.
    const bool has_arrived = was_for_group && getpgid(child) == getpgrp();
    if (has_arrived || (signal.si_code <= SI_USER && signal.si_pid == child)) continue;
    if (signal.si_code == SI_QUEUE) {
      sigqueue(child, signal.si_signo, signal.si_value);
    } else {
      kill(child, signal.si_signo);
    }
  }
  return status;
}

}  // namespace ticktree::platform
