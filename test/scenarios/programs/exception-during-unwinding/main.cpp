#include <cstdio>

#define NOINLINE __attribute__((noinline))

static volatile int sink;

NOINLINE void first_throw() {
  sink = 1;
  throw 1;
}
NOINLINE void second_throw() {
  sink = 2;
  throw 2;
}
NOINLINE void swallowed() { sink = 3; }
NOINLINE void handled() { sink = 4; }

struct Guard {
  NOINLINE ~Guard() {
    try {
      second_throw();
    } catch (int) {
      swallowed();
    }
  }
};

NOINLINE void owner() {
  const Guard guard;
  first_throw();
}

int main() {
  for (int i = 0; i < 10; i++) {
    try {
      owner();
    } catch (int) {
      handled();
    }
  }
  std::puts("ok");
}
