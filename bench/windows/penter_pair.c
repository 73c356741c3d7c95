/* Times an empty function with _penter and _pexit against the floor: the same function with hooks
 * that only read the counter and store it. docs/platforms.md says how to build and run it. */
#include <stdio.h>
#include <stdlib.h>
#include <x86intrin.h>

/* A round fills one ring, so each has its drain, and few are cut into by the scheduler. */
enum { kCalls = 16384, kRounds = 1001 };

void hooked(void);
void floored(void);
unsigned stamp;
__asm__(
    ".text\n"
    "hooked: call _penter; call _pexit; ret\n"
    "floored: call read_counter; call read_counter; ret\n"
    "read_counter: rdtsc; mov %eax, stamp(%rip); ret\n");

static double ticks_per_call(void (*function)(void)) {
  const unsigned long long start = __rdtsc();
  for (int i = 0; i < kCalls; ++i) function();
  return (double)(__rdtsc() - start) / kCalls;
}

static int compare(const void* left, const void* right) {
  return (*(const double*)left > *(const double*)right) -
         (*(const double*)left < *(const double*)right);
}

int main(void) {
  double pairs[kRounds];
  double floors[kRounds];
  for (int round = 0; round < kRounds; ++round) {
    pairs[round] = ticks_per_call(hooked);
    floors[round] = ticks_per_call(floored);
  }
  qsort(pairs, kRounds, sizeof *pairs, compare);
  qsort(floors, kRounds, sizeof *floors, compare);
  for (int i = 0; i <= kRounds / 2; i += kRounds / 2)
    printf("%s: pair %.0f ticks, floor %.0f, ratio %.2f\n", i ? "median" : "best", pairs[i],
           floors[i], pairs[i] / floors[i]);
  return 0;
}
