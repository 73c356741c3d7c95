#include <stdio.h>

#define NOINLINE __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))

static volatile int sink;

NOINLINE void leaf(void) { sink++; }
INLINE void inner(void) {
  leaf();
  sink++;
}
INLINE void outer(void) {
  inner();
  inner();
}

NOINLINE void work(void) {
  for (int i = 0; i < 3; i++) outer();
  leaf();
}

int main(void) {
  work();
  puts("ok");
  return 0;
}
