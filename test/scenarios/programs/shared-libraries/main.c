#include <stdio.h>

#define NOINLINE __attribute__((noinline))

void query(void (*on_row)(void));

static volatile int sink;

static NOINLINE void on_row(void) { sink++; }

int main(void) {
  for (int i = 0; i < 3; i++) query(on_row);
  puts("ok");
  return 0;
}
