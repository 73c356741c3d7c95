#include <pthread.h>
#include <stdio.h>
#include <ucontext.h>

#define NOINLINE __attribute__((noinline))

static volatile int sink;
static ucontext_t scheduler, fiber;
static char fiber_stack[65536];

NOINLINE void leaf(void) { sink++; }
NOINLINE void step(void) {
  leaf();
  sink++;
}
NOINLINE void after_resume(void) { sink = 0; }
NOINLINE void yield(void) {
  swapcontext(&fiber, &scheduler);
  sink++;
}
NOINLINE void resume(void) {
  swapcontext(&scheduler, &fiber);
  sink++;
}

NOINLINE void task(void) {
  for (int i = 0; i < 7; i++) {
    step();
    yield();
  }
}

NOINLINE void* worker(void* unused) {
  resume();
  after_resume();
  return unused;
}

static void prepare(ucontext_t* fiber, char* stack, size_t size, void (*entry)(void)) {
  getcontext(fiber);
  fiber->uc_stack.ss_sp = stack;
  fiber->uc_stack.ss_size = size;
  fiber->uc_link = &scheduler;
  makecontext(fiber, entry, 0);
}

int main(void) {
  prepare(&fiber, fiber_stack, sizeof fiber_stack, task);
  for (int i = 0; i < 8; i++) {
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    pthread_join(thread, NULL);
  }
  puts("ok");
  return 0;
}
