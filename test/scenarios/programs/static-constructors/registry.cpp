#define NOINLINE __attribute__((noinline))

static volatile int sink;

NOINLINE void record() { sink = 1; }

struct Registry {
  NOINLINE Registry() {
    record();
    sink = 2;
  }
  NOINLINE ~Registry() {
    record();
    sink = 3;
  }
};

static Registry registry;
