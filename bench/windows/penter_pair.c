/* Times an empty function with _penter and _pexit, and the floor: the same function with hooks that
 * only read the counter and store it. Prints the nanoseconds that each call takes, in that order.
 */
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

/* The two take turns, so that a slow spell of the machine falls on both. */
enum { kCallsInTurn = 100000 };

void hooked(void);
void floored(void);
unsigned stamp;
__asm__(
    ".text\n"
    ".globl hooked; .def hooked; .scl 2; .type 32; .endef\n"
    "hooked: call _penter; call _pexit; ret\n"
    "floored: call read_counter; call read_counter; ret\n"
    "read_counter: rdtsc; mov %eax, stamp(%rip); ret\n");

static long long time_turn(void (*function)(void)) {
  LARGE_INTEGER start;
  LARGE_INTEGER end;
  QueryPerformanceCounter(&start);
  for (int i = 0; i < kCallsInTurn; ++i) function();
  QueryPerformanceCounter(&end);
  return end.QuadPart - start.QuadPart;
}

int main(int argc, char** argv) {
  const long turns = argc > 1 ? atol(argv[1]) / kCallsInTurn : 100;
  long long pairs = 0;
  long long floors = 0;
  for (long turn = 0; turn < turns; ++turn) {
    pairs += time_turn(hooked);
    floors += time_turn(floored);
  }
  LARGE_INTEGER rate;
  QueryPerformanceFrequency(&rate);
  const double scale = 1e9 / (double)rate.QuadPart / (double)turns / kCallsInTurn;
  printf("%.2f %.2f\n", (double)pairs * scale, (double)floors * scale);
  return 0;
}
