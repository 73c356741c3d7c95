#include <stdio.h>

#define NOINLINE __attribute__((noinline))

static volatile int sink;

static NOINLINE void leaf(void) { sink++; }

static NOINLINE void work(void) {
  for (int i = 0; i < 3; i++) leaf();
}

int main(void) {
  work();
  puts("ok");
  return 0;
}
