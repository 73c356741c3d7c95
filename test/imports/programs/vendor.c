// A library whose functions take their arguments in every way that the ABI has.
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>

#include "vendor.h"

long many(long a, long b, long c, long d, long e, long f, long g, long h) {
  return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h;
}

double sum(int count, ...) {
  va_list rest;
  va_start(rest, count);
  double total = 0;
  while (count--) total += va_arg(rest, double);
  va_end(rest);
  return total;
}

long ends(struct Big big) { return big.words[0] + big.words[299]; }
long double half(long double value) { return value / 2; }
struct Pair swap(struct Pair pair) {
  return (struct Pair){pair.second, pair.first};
}
int trade_errno(int next) {
  const int before = errno;
  errno = next;
  return before;
}
void jump(jmp_buf* target) { longjmp(*target, 1); }
int is_tick(int (*function)(int)) { return function == tick; }
int tick(int value) { return value + 1; }
