// call_loop CALLS [THREADS]: each thread calls a tiny function; prints the nanoseconds per call.
// With -DFLOOR the loop reads the TSC twice instead, which is the least that timing a call takes.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define UNTIMED __attribute__((no_instrument_function))

enum { MAX_THREADS = 1024 };

static long calls;

#ifdef IMPORTED
void leaf(void);
#else
__attribute__((noinline)) void leaf(void) { __asm__ volatile(""); }
#endif

static void* loop(void* unused) {
  for (long i = calls; i > 0; i--) {
#ifdef FLOOR
    __asm__ volatile("rdtsc; rdtsc" ::: "rax", "rdx");
#else
    leaf();
#endif
  }
  return unused;
}

UNTIMED static double now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

int main(int argc, char** argv) {
  calls = argc > 1 ? atol(argv[1]) : 0;
  const int count = argc > 2 ? atoi(argv[2]) : 1;
  if (calls < 1 || count < 1 || count > MAX_THREADS) return 2;

  pthread_t threads[MAX_THREADS];
  const double start = now_ns();
  for (int i = 0; i < count; i++) {
    if (pthread_create(&threads[i], NULL, loop, NULL) != 0) return 1;
  }
  for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
  printf("%f\n", (now_ns() - start) / (double)calls);
  return 0;
}
