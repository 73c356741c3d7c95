#include <stdio.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))

NOINLINE void nap(void) { nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL); }

NOINLINE void descend(int depth) {
  if (depth > 0)
    descend(depth - 1);
  else
    nap();
  __asm__ volatile("");
}

int main(void) {
  descend(20);
  nap();
  puts("ok");
  return 0;
}
