#include <signal.h>
#include <stdio.h>

#define NOINLINE __attribute__((noinline))

static volatile int sink;

NOINLINE void leaf(void) { sink++; }
NOINLINE void die(void) {
  sink = 0;
  raise(SIGKILL);
}

NOINLINE void work(void) {
  for (int i = 0; i < 1000; i++) leaf();
  puts("ok");
  fflush(stdout);
  die();
  sink = 1;
}

int main(void) {
  work();
  return 0;
}
