#include <cstdio>

#define NOINLINE __attribute__((noinline))

void record();

static volatile int sink;

struct Config {
  NOINLINE Config() {
    record();
    sink = 1;
  }
  NOINLINE ~Config() {
    record();
    sink = 2;
  }
};

static Config config;

NOINLINE __attribute__((constructor(101))) void very_first() {
  record();
  sink = 3;
}
NOINLINE __attribute__((destructor(101))) void very_last() {
  record();
  sink = 4;
}

int main() {
  record();
  std::puts("ok");
}
