/* Calls through both parts of chained.S, and now and then jumps out through the cold one. */
#include <setjmp.h>
#include <stdio.h>

void split(int number);

static jmp_buf way_out;
static volatile int sink;

__attribute__((noinline)) void rare(int number) {
  if (number % 10 == 9) longjmp(way_out, 1);
}

__attribute__((noinline)) void after(void) { ++sink; }

int main(void) {
  volatile int escapes = 0;
  for (volatile int i = 0; i < 100; ++i) {
    if (setjmp(way_out))
      ++escapes;
    else
      split(i);
    after();
  }
  printf("%d escapes\n", escapes);
  return 0;
}
