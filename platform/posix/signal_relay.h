// Passes the signals that a launcher gets on to its program, exactly once.
//
// A signal that was sent to the process group has reached the program already, and the kernel does
// not say how one was addressed. So a third process of the group, the witness, does nothing but
// receive: what it has had too is not passed on.
#pragma once

#include <sys/types.h>

#include <csignal>

namespace ticktree::platform {

class SignalRelay {
 public:
  // Blocks the signals that are to be passed on, and starts the witness.
  SignalRelay();
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;
  ~SignalRelay();

  // Restores the mask and the action for SIGCHLD that we were given. A forked child calls it too.
  void restore() const;

  // Relays until the child ends, and returns its status as waitpid gives it.
  int wait_for(pid_t child);

 private:
  bool witness_has_had(const siginfo_t& signal) const;

  sigset_t relayed_{};
  sigset_t first_mask_{};
  struct sigaction first_child_action_ {};
  pid_t witness_ = -1;
  int socket_ = -1;
};

}  // namespace ticktree::platform
