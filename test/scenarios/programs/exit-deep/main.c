#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

static volatile int sink;

NOINLINE void leaf(void) { sink++; }
NOINLINE void farewell(void) {
  leaf();
  puts("ok");
}
NOINLINE void quit(void) {
  leaf();
  exit(3);
}
NOINLINE void inner(void) {
  leaf();
  quit();
}
NOINLINE void outer(void) {
  leaf();
  inner();
}

int main(void) {
  atexit(farewell);
  outer();
  return 0;
}
