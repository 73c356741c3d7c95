#include <stdio.h>

#define NOINLINE __attribute__((noinline))

void set_width(int value);
void set_height(int value);

static volatile int sink;

NOINLINE void store(int value) { sink = value; }

NOINLINE void widen(void) {
  for (int i = 0; i < 2; i++) set_width(i);
}

NOINLINE void heighten(void) {
  for (int i = 0; i < 3; i++) set_height(i);
}

int main(void) {
  widen();
  heighten();
  puts("ok");
  return 0;
}
