#include <stdatomic.h>
#include <stdio.h>

#define NOINLINE __attribute__((noinline))

static atomic_int total;

NOINLINE void leaf(void) { total++; }
NOINLINE void process_item(void) {
  leaf();
  leaf();
}

NOINLINE void process_all(void) {
#pragma omp parallel for num_threads(4) schedule(static)
  for (int i = 0; i < 400; i++) process_item();
}

int main(void) {
  process_all();
  process_all();
  puts(total == 1600 ? "ok" : "wrong total");
  return 0;
}
