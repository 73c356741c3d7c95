// What format 2 added: samples, the counts of a muted function, arguments and text.
#include <ticktree.h>

static volatile unsigned total;

__attribute__((noinline)) void tiny(unsigned step) { total += step * step % 7; }

__attribute__((noinline)) int handle(const char* key, int steps) {
  for (int i = 0; i < steps; ++i) tiny((unsigned)i);
  TICKTREE_TEXT("served", key);
  return steps / 2;
}

int main(void) {
  int sum = handle("small", 100);
  for (int i = 0; i < 4; ++i) sum += handle("large", 10000000);
  return sum < 0;
}
