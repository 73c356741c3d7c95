// marked_loop CALLS: calls a tiny function, and sets the marker "lap" every 100,000 calls.
#include <stdlib.h>
#include <ticktree.h>

__attribute__((noinline)) void leaf(void) { __asm__ volatile(""); }

int main(int argc, char** argv) {
  for (long i = argc > 1 ? atol(argv[1]) : 0; i > 0; i--) {
    if (i % 100000 == 0) TICKTREE_MARKER("lap");
    leaf();
  }
  return 0;
}
