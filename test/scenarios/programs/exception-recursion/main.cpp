#include <cstdio>

#define NOINLINE __attribute__((noinline))

static volatile int sink;

NOINLINE void bottom() {
  sink = 1;
  throw 7;
}
NOINLINE void recovered() { sink = 2; }
NOINLINE void after() { sink = 3; }

NOINLINE void descend(int depth) {
  if (depth == 0) {
    bottom();
  } else if (depth == 5) {
    try {
      descend(depth - 1);
    } catch (int) {
      recovered();
    }
  } else {
    descend(depth - 1);
  }
  sink = depth;
}

NOINLINE void attempt(int depth) {
  descend(depth);
  after();
}

int main() {
  for (int i = 0; i < 30; i++) attempt(10 + i % 2);
  std::puts("ok");
}
