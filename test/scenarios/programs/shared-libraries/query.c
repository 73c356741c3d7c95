#define NOINLINE __attribute__((noinline))

void store_run(int steps);

NOINLINE void query(void (*on_row)(void)) {
  store_run(2);
  on_row();
}
