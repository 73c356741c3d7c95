#define NOINLINE __attribute__((noinline))

static volatile int sink;

static NOINLINE void omega_step(void) { sink++; }

NOINLINE void omega_run(int steps) {
  for (int i = 0; i < steps; i++) omega_step();
}
