#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

static volatile int sink;

NOINLINE void leaf(void) { sink++; }
NOINLINE void give_up(void) {
  sink = 0;
  abort();
}

NOINLINE void work(void) {
  for (int i = 0; i < 1000; i++) leaf();
  puts("ok");
  fflush(stdout);
  give_up();
  sink = 1;
}

int main(void) {
  work();
  return 0;
}
