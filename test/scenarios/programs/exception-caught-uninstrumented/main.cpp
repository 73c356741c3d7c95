#include <cstdio>

#define NOINLINE __attribute__((noinline))

static volatile int sink;

void guarded(void (*task)(), void (*on_error)(), bool from_deep);

NOINLINE void thrower() {
  sink = 1;
  throw 7;
}
NOINLINE void task() {
  thrower();
  sink = 2;
}
NOINLINE void on_error() { sink = 3; }
NOINLINE void after() { sink = 4; }

NOINLINE void drive(bool from_deep) {
  guarded(task, on_error, from_deep);
  after();
}

int main() {
  for (int i = 0; i < 20; i++) drive(i % 2 == 1);
  std::puts("ok");
}
