#include <cstdio>

#define NOINLINE __attribute__((noinline))

static volatile int sink;

NOINLINE void release() { sink = 1; }

struct Guard {
  NOINLINE ~Guard() {
    release();
    sink = 2;
  }
};

NOINLINE void thrower() {
  sink = 3;
  throw 42;
}
NOINLINE void inner() {
  Guard guard;
  thrower();
}
NOINLINE void outer() {
  Guard guard;
  inner();
}

int main() {
  for (int i = 0; i < 4; i++) {
    try {
      outer();
    } catch (int) {
      sink = 4;
    }
  }
  std::puts("ok");
}
