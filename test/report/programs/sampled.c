// Long enough to be sampled. `inner` is muted, and `outer` calls it on two paths.
#include <time.h>

#define NOINLINE __attribute__((noinline))

static volatile unsigned sink;

NOINLINE void inner(void) { sink++; }
NOINLINE void outer(void) {
  for (int i = 0; i < 100000; i++) inner();
}
NOINLINE void first(void) { outer(); }
NOINLINE void second(void) { outer(); }

NOINLINE void burn(void) {
  const clock_t end = clock() + CLOCKS_PER_SEC / 2;
  while (clock() < end) {
    for (int i = 0; i < 1000000; i++) sink += i;  // The hot line.
  }
}

int main(void) {
  for (int i = 0; i < 10; i++) first(), second();
  burn();
}
