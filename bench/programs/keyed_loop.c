// keyed_loop CALLS stack|heap|shared: calls a function with two integers and a short string, and
// prints the nanoseconds per call. With "shared" the string is on the heap of a threaded process.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define UNTIMED __attribute__((no_instrument_function))

volatile long sink;

__attribute__((noinline)) void lookup(int id, long size, const char* key) {
  sink = id + size + key[0];
}

UNTIMED static void* do_nothing(void* unused) { return unused; }

UNTIMED static double now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const long calls = atol(argv[1]);
  char on_stack[] = "user:0001234";
  char* const key = strcmp(argv[2], "stack") == 0 ? on_stack : strdup(on_stack);
  pthread_t thread;
  if (strcmp(argv[2], "shared") == 0 && pthread_create(&thread, NULL, do_nothing, NULL) != 0)
    return 1;

  const double start = now_ns();
  for (long i = 0; i < calls; i++) lookup((int)i, i % 4096, key);
  printf("%f\n", (now_ns() - start) / (double)calls);
  return 0;
}
