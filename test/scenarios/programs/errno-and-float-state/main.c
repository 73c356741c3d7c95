#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <stdio.h>

#define NOINLINE __attribute__((noinline))

void* start(void* arg);

static volatile int sink;

NOINLINE double add(double a, double b) {
  sink++;
  return a + b;
}
NOINLINE long double halve(long double a) {
  sink++;
  return a / 2;
}

// All of the arithmetic is exact, so it raises no flag of its own.
NOINLINE const char* check_state(void) {
  for (int i = 0; i < 200000; i++) {
    if (add(i, 0.5) != i + 0.5 || halve(i) != i * 0.5L) return "value changed";
    if (*(volatile int*)&errno != EDOM) return "errno changed";
  }
  if (fegetround() != FE_UPWARD) return "rounding mode changed";
  return fetestexcept(FE_ALL_EXCEPT) ? "exception flag raised" : "ok";
}

int main(void) {
  pthread_t thread;
  void* verdict;
  if (pthread_create(&thread, NULL, start, NULL) != 0) return 1;
  pthread_join(thread, &verdict);
  puts(verdict);
  return 0;
}
