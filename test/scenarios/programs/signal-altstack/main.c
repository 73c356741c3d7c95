#include <signal.h>
#include <stdio.h>

#define NOINLINE __attribute__((noinline))

enum { STACK_SIZE = 64 * 1024 };

static volatile int sink;

NOINLINE void in_handler(void) { sink = 1; }
NOINLINE void handler(int sig) {
  in_handler();
  sink = sig;
}
NOINLINE void after(void) { sink = 2; }
NOINLINE void inner(void) {
  raise(SIGUSR1);
  after();
  sink = 3;
}

NOINLINE void outer(char* memory) {
  stack_t stack = {.ss_sp = memory, .ss_size = STACK_SIZE};
  sigaltstack(&stack, NULL);
  inner();
  after();
  stack.ss_flags = SS_DISABLE;
  sigaltstack(&stack, NULL);
}

int main(void) {
  static char below[STACK_SIZE];
  char above[STACK_SIZE];

  struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK};
  sigaction(SIGUSR1, &action, NULL);
  outer(below);
  outer(above);
  puts("ok");
  return 0;
}
