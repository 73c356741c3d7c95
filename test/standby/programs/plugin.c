static volatile int total;

__attribute__((noinline)) static void step(int id) { total += id; }

int plugged(int id) {
  step(id);
  return 2 * id;
}
