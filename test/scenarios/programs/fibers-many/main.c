#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

#define NOINLINE __attribute__((noinline))

static volatile int sink;

enum { FIBERS = 2000, STACK_SIZE = 16384, ROUNDS = 5 };

static ucontext_t scheduler, fibers[FIBERS];
static int current;

NOINLINE void yield(void) {
  swapcontext(&fibers[current], &scheduler);
  sink++;
}
NOINLINE void resume(int id) {
  current = id;
  swapcontext(&scheduler, &fibers[id]);
  sink++;
}
NOINLINE void even_step(void) { sink++; }
NOINLINE void odd_step(void) { sink--; }

NOINLINE void even(void) {
  for (int i = 0; i < ROUNDS; i++) {
    yield();
    even_step();
  }
}

NOINLINE void odd(void) {
  for (int i = 0; i < ROUNDS; i++) {
    yield();
    odd_step();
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
  for (int id = 0; id < FIBERS; id++)
    prepare(&fibers[id], malloc(STACK_SIZE), STACK_SIZE, id % 2 ? odd : even);
  for (int round = 0; round <= ROUNDS; round++) {
    for (int i = 0; i < FIBERS; i++) resume(i * 7 % FIBERS);
  }
  puts("ok");
  return 0;
}
