#include <complex.h>
#include <stdarg.h>
#include <stdio.h>

#define NOINLINE __attribute__((noinline))

static volatile int sink;

typedef struct {
  long low, high;
} Pair;

NOINLINE Pair integers(long a, long b, long c, long d, long e, long f) {
  sink++;
  return (Pair){a + 2 * b + 3 * c, d + 2 * e + 3 * f};
}

NOINLINE double variadic(int count, ...) {
  va_list values;
  va_start(values, count);
  double sum = 0;
  for (int i = 1; i <= count; i++) sum += i * va_arg(values, double);
  va_end(values);
  sink++;
  return sum;
}

NOINLINE double complex rotate(double complex z) {
  sink++;
  return -cimag(z) + creal(z) * I;
}
NOINLINE long double complex widen(long double x) {
  sink++;
  return x + 2 * x * I;
}

int main(void) {
  for (long i = 0; i < 100000; i++) {
    const double x = (double)i;
    const Pair pair = integers(i, i + 1, i + 2, i + 3, i + 4, i + 5);
    if (pair.low != 6 * i + 8 || pair.high != 6 * i + 26) return 1;
    if (variadic(8, x, x + 1, x + 2, x + 3, x + 4, x + 5, x + 6, x + 7) != 36 * x + 168) return 2;
    if (rotate(x + 3 * I) != -3 + x * I) return 3;
    if (widen(x) != x + 2 * x * I) return 4;
  }
  puts("ok");
  return 0;
}
