#include <ticktree.h>

volatile int steps;

void descend(int depth) {
  if (depth) descend(depth - 1);
  if (!depth) TICKTREE_MARKER("bottom");
  ++steps;
}

int main(void) {
  descend(599);
  descend(0);
  return 0;
}
