#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static volatile int sink;

NOINLINE void before(void) { sink++; }
NOINLINE void in_child(void) { sink++; }
NOINLINE void in_parent(void) { sink++; }

NOINLINE pid_t split(void) {
  pid_t pid = fork();
  if (pid == 0) in_child();
  return pid;
}

int main(void) {
  for (int i = 0; i < 100; i++) before();
  for (int i = 0; i < 3; i++) {
    int status;
    pid_t pid = split();
    if (pid == 0) {
      in_child();
      exit(0);
    }
    if (pid < 0 || waitpid(pid, &status, 0) != pid || status != 0) return 1;
    in_parent();
  }
  puts("ok");
  return 0;
}
