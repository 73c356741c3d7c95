#include <stdio.h>
#include <ucontext.h>

#define NOINLINE __attribute__((noinline))

static volatile int sink;
static ucontext_t scheduler, fibers[2];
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
NOINLINE void read_step(void) { sink++; }
NOINLINE void write_step(void) { sink--; }
NOINLINE void end_round(void) { sink = 0; }

NOINLINE void reader(void) {
  for (int i = 0; i < 10; i++) {
    read_step();
    yield();
  }
}

NOINLINE void writer(void) {
  for (int i = 0; i < 10; i++) {
    write_step();
    yield();
  }
}

NOINLINE void schedule(void) {
  for (int round = 0; round <= 10; round++) {
    resume(0);
    resume(1);
    end_round();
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
  char stacks[2][32768];
  prepare(&fibers[0], stacks[0], sizeof stacks[0], reader);
  prepare(&fibers[1], stacks[1], sizeof stacks[1], writer);
  schedule();
  puts("ok");
  return 0;
}
