#define NOINLINE __attribute__((noinline))

static volatile int sink;

static NOINLINE void writer_leaf(void) { sink += 5; }
static NOINLINE void step(void) {
  writer_leaf();
  sink++;
}

NOINLINE void writer_run(void) {
  for (int i = 0; i < 5; i++) step();
}
