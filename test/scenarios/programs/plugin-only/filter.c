#define NOINLINE __attribute__((noinline))

static volatile int sink;

static NOINLINE void filter_step(void) { sink++; }

NOINLINE void filter_run(int steps) {
  for (int i = 0; i < steps; i++) filter_step();
}
