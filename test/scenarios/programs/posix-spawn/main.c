#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>

#define NOINLINE __attribute__((noinline))

static volatile int sink;
extern char** environ;

NOINLINE void after(void) { sink++; }

NOINLINE int launch(char* path) {
  char* arguments[] = {path, NULL};
  pid_t child;
  int status = -1;
  if (posix_spawn(&child, path, NULL, NULL, arguments, environ) == 0) waitpid(child, &status, 0);
  after();
  return status;
}

int main(void) {
  for (int i = 0; i < 3; i++) {
    if (launch("./child") != 0) return 1;
  }
  puts(launch("./missing") != 0 ? "ok" : "started a missing program");
  return 0;
}
