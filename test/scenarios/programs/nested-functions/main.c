#include <stdio.h>

#define NOINLINE __attribute__((noinline))

NOINLINE void leaf(void) { __asm__ volatile(""); }

NOINLINE int outer(int depth) {
  __label__ done;
  int total = 0;
#ifndef __clang__  // It has no nested functions.
  NOINLINE void add(int amount) {
    leaf();
    total += amount;
  }
  NOINLINE void escape(void) {
    add(1);
    goto done;
  }
  for (int i = 0; i < 1000; ++i) add(2);
  escape();
#endif
done:
  leaf();
  return depth ? total + outer(depth - 1) % 1000003 : total;
}

int main(int argc, char** argv) {
  (void)argv;
  printf("%d\n", outer(8 + argc));
  return 0;
}
