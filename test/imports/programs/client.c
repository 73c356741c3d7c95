#include <errno.h>
#include <stdio.h>

#include "vendor.h"

static jmp_buf target;
static volatile int rounds = 1000;

int main(void) {
  static struct Big big = {{[0] = 1, [299] = 41}};
  if (!setjmp(target)) jump(&target);
  int ticks = 0;
  for (int i = 0; i < rounds; ++i) ticks = tick(ticks);
  errno = 7;
  const int before = trade_errno(9);
  const int after = errno;
  const struct Pair pair = swap((struct Pair){1, 2});
  printf("%ld %.1f %ld %.1Lf %ld %ld %d %d %d\n", many(1, 2, 3, 4, 5, 6, 7, 8),
         sum(10, 1., 2., 3., 4., 5., 6., 7., 8., 9., 10.), ends(big), half(5), pair.first,
         pair.second, before, after, ticks);
  return 0;
}
