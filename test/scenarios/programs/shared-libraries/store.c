#define NOINLINE __attribute__((noinline))

static volatile int sink;

static NOINLINE void store_step(void) { sink++; }

NOINLINE void store_run(int steps) {
  for (int i = 0; i < steps; i++) store_step();
}
