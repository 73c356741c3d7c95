#include <stdio.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static volatile int sink;

NOINLINE void leaf(void) { sink++; }
NOINLINE void quit(void) {
  sink = 0;
  _exit(4);
}

NOINLINE void work(void) {
  for (int i = 0; i < 1000; i++) leaf();
  puts("ok");
  fflush(stdout);
  quit();
  sink = 1;
}

int main(void) {
  work();
  return 0;
}
