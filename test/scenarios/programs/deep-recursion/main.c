#include <stdio.h>

#define NOINLINE __attribute__((noinline))

static volatile int sink;

NOINLINE void bottom(void) { sink++; }
NOINLINE void after(void) { sink--; }

NOINLINE void descend(int depth) {
  if (depth > 1)
    descend(depth - 1);
  else
    bottom();
  sink = depth;  // keeps the recursion from becoming a loop
}

int main(void) {
  descend(50000);
  after();
  puts("ok");
  return 0;
}
