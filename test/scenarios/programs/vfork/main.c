#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static volatile int sink;

NOINLINE void after(void) { sink++; }

NOINLINE void run_child(void) {
  execl("./child", "child", (char*)NULL);
  _exit(127);
}

NOINLINE int launch(void) {
  pid_t pid = vfork();
  if (pid == 0) run_child();

  int status = -1;
  if (pid > 0) waitpid(pid, &status, 0);
  after();
  return status;
}

int main(void) {
  for (int i = 0; i < 2; i++)
    if (launch() != 0) return 1;
  puts("ok");
  return 0;
}
