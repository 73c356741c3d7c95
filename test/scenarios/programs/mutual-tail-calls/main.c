#include <stdio.h>

#define NOINLINE __attribute__((noinline))

static volatile int sink;

NOINLINE int is_odd(int n);

NOINLINE int is_even(int n) {
  sink++;
  return n == 0 ? 1 : is_odd(n - 1);
}

NOINLINE int is_odd(int n) {
  sink++;
  return n == 0 ? 0 : is_even(n - 1);
}

NOINLINE int classify(int n) {
  sink = 0;
  return is_even(n);
}
NOINLINE void after(void) { sink = 1; }

int main(void) {
  int even = classify(100);
  after();
  puts(even ? "ok" : "wrong parity");
  return 0;
}
