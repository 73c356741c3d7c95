// Three children in PID namespaces of their own, so that each is process 1 to itself.
#define _GNU_SOURCE
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noinline)) void job(void) { __asm__(""); }

int main(void) {
  int status = 0;
  for (int i = 0; i < 3 && status == 0; ++i) {
    if (fork() == 0) {
      if (unshare(CLONE_NEWPID) != 0 && unshare(CLONE_NEWUSER | CLONE_NEWPID) != 0) _exit(1);
      fork() == 0 ? job() : (void)wait(NULL);
      _exit(0);
    }
    wait(&status);
  }
  return status != 0;
}
