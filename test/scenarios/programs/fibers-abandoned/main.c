#include <stdio.h>
#include <ucontext.h>

#define NOINLINE __attribute__((noinline))

static volatile int sink;
static ucontext_t scheduler, fiber;
static char fiber_stack[32768];

NOINLINE void wait_forever(void) {
  swapcontext(&fiber, &scheduler);
  sink++;
}
NOINLINE void start(void) {
  swapcontext(&scheduler, &fiber);
  sink++;
}
NOINLINE void leaf(void) { sink++; }
NOINLINE void stuck(void) {
  wait_forever();
  sink++;
}
NOINLINE void brief(void) {
  leaf();
  sink++;
}

static void prepare(ucontext_t* fiber, char* stack, size_t size, void (*entry)(void)) {
  getcontext(fiber);
  fiber->uc_stack.ss_sp = stack;
  fiber->uc_stack.ss_size = size;
  fiber->uc_link = &scheduler;
  makecontext(fiber, entry, 0);
}

int main(void) {
  for (int i = 0; i < 300; i++) {
    prepare(&fiber, fiber_stack, sizeof fiber_stack, i % 3 == 2 ? brief : stuck);
    start();
  }
  puts("ok");
  return 0;
}
