#include <cstdio>
#include <exception>

#define NOINLINE __attribute__((noinline))

static volatile int sink;

NOINLINE void thrower() {
  sink = 1;
  throw 7;
}
NOINLINE void log_inner() { sink = 2; }
NOINLINE void log_middle() { sink = 3; }
NOINLINE void log_outer() { sink = 4; }

NOINLINE void inner() {
  try {
    thrower();
  } catch (int) {
    log_inner();
    throw;
  }
}

NOINLINE void middle() {
  std::exception_ptr saved;
  try {
    inner();
  } catch (...) {
    saved = std::current_exception();
  }
  log_middle();
  std::rethrow_exception(saved);
}

NOINLINE void outer() {
  try {
    middle();
  } catch (int) {
    log_outer();
  }
}

int main() {
  for (int i = 0; i < 50; i++) outer();
  std::puts("ok");
}
