#define NOINLINE __attribute__((noinline))

static volatile int sink;

static NOINLINE void alpha_step(void) { sink++; }

NOINLINE void alpha_run(int steps) {
  for (int i = 0; i < steps; i++) alpha_step();
}
