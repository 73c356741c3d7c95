#include <stdio.h>

#define NOINLINE __attribute__((noinline))

static volatile int sink;

typedef double Vector __attribute__((vector_size(32)));

NOINLINE Vector blend(Vector a, Vector b, Vector c, Vector d, Vector e, Vector f, Vector g,
                      Vector h) {
  sink++;
  return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h;
}

int main(void) {
  for (int i = 0; i < 500000; i++) {
    const Vector v = {i, i + 1, i + 2, i + 3};
    const Vector sum = blend(v, v + 1, v + 2, v + 3, v + 4, v + 5, v + 6, v + 7);
    for (int lane = 0; lane < 4; lane++) {
      if (sum[lane] != 36 * v[lane] + 168) return 1;
    }
  }
  puts("ok");
  return 0;
}
