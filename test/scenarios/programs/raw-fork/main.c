#define _GNU_SOURCE
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static volatile int sink;
static char clone_stack[1 << 17];

NOINLINE void child_leaf(void) { sink++; }
NOINLINE void parent_leaf(void) { sink--; }

NOINLINE int child(void* unused) {
  for (int i = 0; i < 100000; i++) child_leaf();
  _exit(unused != NULL);
}

NOINLINE void parent(pid_t pid) {
  for (int i = 0; i < 100000; i++) parent_leaf();
  int status;
  if (waitpid(pid, &status, 0) != pid || status != 0) _exit(1);
}

int main(void) {
  pid_t pid = _Fork();
  if (pid == 0) child(NULL);
  parent(pid);

  pid = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
  if (pid == 0) child(NULL);
  parent(pid);

  parent(clone(child, clone_stack + sizeof clone_stack, SIGCHLD, NULL));
  puts("ok");
  return 0;
}
