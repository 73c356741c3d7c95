// A run above every limit of the page: calls, call paths, slices, markers and points of a plot.
// Every tick is followed by exactly a hundred calls of `leaf`.
#include <stdlib.h>
#include <ticktree.h>

#define NOINLINE __attribute__((noinline))

enum { TICKS = 21000, LEAVES = 100, DEPTH = 17 };

static volatile int sink;

NOINLINE void leaf(void) { sink++; }
NOINLINE void left(int depth);

NOINLINE void right(int depth) {
  if (depth) left(depth - 1), right(depth - 1);
  sink--;
}

NOINLINE void left(int depth) {
  if (depth) left(depth - 1), right(depth - 1);
  sink++;
}

NOINLINE void batch(int tick) {
  for (int i = 0; i < LEAVES; i++) leaf();
  void* volatile block = malloc(tick % 100 + 1);
  free(block);
  TICKTREE_VALUE("load", tick % 1000);
}

int main(void) {
  for (int tick = 0; tick < TICKS; tick++) {
    TICKTREE_MARKER("tick");
    batch(tick);
  }
  left(DEPTH);
  for (int i = 0; i < 4000; i++) left(6);
}
