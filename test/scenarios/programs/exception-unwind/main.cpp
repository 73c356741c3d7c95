#include <cstdio>

#define NOINLINE __attribute__((noinline))

static volatile int sink;

NOINLINE void thrower() {
  sink = 1;
  throw 42;
}
NOINLINE void middle() {
  thrower();
  sink = 2;
}
NOINLINE void outer() {
  middle();
  sink = 3;
}
NOINLINE void after() { sink = 4; }

// This frame reaches further down the stack than the abandoned ones did.
NOINLINE void after_large_frame() {
  volatile char buffer[4096];
  buffer[sink] = 1;
  sink = buffer[sink];
}

NOINLINE void catcher(bool large) {
  try {
    outer();
  } catch (int) {
    if (large)
      after_large_frame();
    else
      after();
  }
  sink = 5;
}

int main() {
  for (int i = 0; i < 6; i++) catcher(i % 2 == 1);
  std::puts("ok");
}
