// The optimiser inlines `tiny`, keeps the twins, and would like to merge them.
#include <ticktree.h>

static volatile int sink;

static inline void tiny(void) { sink++; }

__attribute__((noinline)) static void twin_a(void) { sink--; }
__attribute__((noinline)) static void twin_b(void) { sink--; }

int main(void) {
  for (int i = 0; i < 5; i++) tiny();
  twin_a();
  twin_b();
  twin_b();
  return 0;
}
