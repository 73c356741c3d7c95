#define NOINLINE __attribute__((noinline))

static volatile int sink;

static NOINLINE void reader_leaf(void) { sink += 2; }
static NOINLINE void step(void) {
  reader_leaf();
  sink++;
}

NOINLINE void reader_run(void) {
  for (int i = 0; i < 2; i++) step();
}
