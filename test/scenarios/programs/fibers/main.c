#include <stdio.h>
#include <ucontext.h>

#define NOINLINE __attribute__((noinline))

enum { FIBERS = 2, ROUNDS = 3, STACK_SIZE = 64 * 1024 };

static ucontext_t scheduler, fibers[FIBERS];
static char stacks[FIBERS][STACK_SIZE];
static int current;
static volatile int sink;

NOINLINE void yield(void) {
  swapcontext(&fibers[current], &scheduler);
  sink++;
}
NOINLINE void resume(int id) {
  current = id;
  swapcontext(&scheduler, &fibers[id]);
  sink++;
}
NOINLINE void produce(void) { sink++; }
NOINLINE void consume(void) { sink--; }
NOINLINE void end_round(void) { sink = 0; }

NOINLINE void producer(void) {
  for (int i = 0; i < ROUNDS; i++) {
    produce();
    yield();
  }
}

NOINLINE void consumer(void) {
  for (int i = 0; i < ROUNDS; i++) {
    consume();
    yield();
  }
}

NOINLINE void create(int id, void (*entry)(void)) {
  getcontext(&fibers[id]);
  fibers[id].uc_stack.ss_sp = stacks[id];
  fibers[id].uc_stack.ss_size = STACK_SIZE;
  fibers[id].uc_link = &scheduler;
  makecontext(&fibers[id], entry, 0);
}

int main(void) {
  create(0, producer);
  create(1, consumer);
  // One extra round lets both fibers return.
  for (int round = 0; round <= ROUNDS; round++) {
    resume(0);
    resume(1);
    end_round();
  }
  puts("ok");
  return 0;
}
