#include <cstdio>

#define NOINLINE __attribute__((noinline))

static volatile int sink;

NOINLINE void fails() {
  sink = 1;
  throw 7;
}
NOINLINE void fails_deeper() {
  fails();
  sink = 2;
}
NOINLINE void small() { sink = 3; }

NOINLINE void large() {
  volatile char buffer[4096];
  buffer[sink] = 1;
  sink = buffer[sink];
}

using Job = void (*)();
static volatile Job jobs[] = {fails, fails, small,        fails_deeper, large,
                              fails, large, fails_deeper, fails};

NOINLINE void dispatch() {
  for (int i = 0; i < 90; i++) {
    try {
      jobs[i % 9]();
    } catch (int) {
      sink = 0;
    }
  }
}

int main() {
  dispatch();
  std::puts("ok");
}
