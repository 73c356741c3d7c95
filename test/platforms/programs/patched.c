/* Three threads run through tiny functions, from several callers. Prints what they computed, and
 * which of those functions' code has changed. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define APART __attribute__((noipa, aligned(256)))

enum { kThreads = 3, kRounds = 100000, kCodeBytes = 128 };

static volatile unsigned sink;

APART unsigned leaf(unsigned value) { return value * 3 + 1; }
APART void tail(unsigned value) { sink = value; } /* It jumps to its exit hook. */
APART unsigned left(unsigned value) { return leaf(value) + leaf(value + 1); }
APART unsigned right(unsigned value) { return leaf(value) + leaf(value + 2) + leaf(value + 3); }
APART unsigned wanted(unsigned value) { return leaf(value) + 1; }

APART void* work(void* result) {
  unsigned value = 0;
  for (int i = 0; i < kRounds; ++i) {
    value = right(left(i % 1000 ? value : wanted(value)));
    tail(value);
  }
  *(unsigned*)result = value;
  return NULL;
}

int main(void) {
  char before[2][kCodeBytes];
  memcpy(before[0], (void*)leaf, kCodeBytes);
  memcpy(before[1], (void*)tail, kCodeBytes);
  pthread_t threads[kThreads];
  unsigned results[kThreads];
  for (int i = 0; i < kThreads; ++i) pthread_create(&threads[i], NULL, work, &results[i]);
  for (int i = 0; i < kThreads; ++i) pthread_join(threads[i], NULL);
  for (int i = 0; i < kThreads; ++i) printf("%u ", results[i]);
  printf("\n%s%s\n", memcmp(before[0], (void*)leaf, kCodeBytes) ? "leaf " : "",
         memcmp(before[1], (void*)tail, kCodeBytes) ? "tail" : "");
  return 0;
}
