static _Atomic int steps;

__attribute__((noinline)) static void plugin_step(void) { steps++; }

void plugin_run(void) {
  for (int i = 0; i < 5; i++) plugin_step();
}
