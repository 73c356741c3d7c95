#include <stdio.h>
#include <ucontext.h>

#define NOINLINE __attribute__((noinline))

static volatile int sink;
static ucontext_t scheduler, ping_fiber, pong_fiber;
static char stacks[2][32768];

NOINLINE void ping_step(void) { sink++; }
NOINLINE void pong_step(void) { sink--; }
NOINLINE void finish(void) { sink = 0; }
NOINLINE void transfer(ucontext_t* from, ucontext_t* to) {
  swapcontext(from, to);
  sink++;
}

NOINLINE void ping(void) {
  for (int i = 0; i < 100; i++) {
    ping_step();
    transfer(&ping_fiber, &pong_fiber);
  }
}

NOINLINE void pong(void) {
  for (;;) {
    pong_step();
    transfer(&pong_fiber, &ping_fiber);
  }
}

static void prepare(ucontext_t* fiber, char* stack, size_t size, void (*entry)(void)) {
  getcontext(fiber);
  fiber->uc_stack.ss_sp = stack;
  fiber->uc_stack.ss_size = size;
  fiber->uc_link = &scheduler;
  makecontext(fiber, entry, 0);
}

int main(void) {
  prepare(&ping_fiber, stacks[0], sizeof stacks[0], ping);
  prepare(&pong_fiber, stacks[1], sizeof stacks[1], pong);
  transfer(&scheduler, &ping_fiber);
  finish();
  puts("ok");
  return 0;
}
