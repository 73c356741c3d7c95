// One value is logged in two places. Then one thread sits quiet while the other makes a million
// calls, so that a flight recording reaches further back for the first than for the second.
#include <pthread.h>
#include <ticktree.h>

#define NOINLINE __attribute__((noinline))

static volatile int sink;
static pthread_barrier_t barrier;

NOINLINE void push(void) { TICKTREE_VALUE("queue", 1); }
NOINLINE void pop(void) { TICKTREE_VALUE("queue", 0); }
NOINLINE void leaf(void) { sink++; }

NOINLINE void* quiet(void* unused) {
  push();
  pop();
  pthread_barrier_wait(&barrier);
  pthread_barrier_wait(&barrier);
  return unused;
}

NOINLINE void batch(void) {
  for (int i = 0; i < 1000; i++) leaf();
}

int main(void) {
  pthread_t thread;
  pthread_barrier_init(&barrier, NULL, 2);
  pthread_create(&thread, NULL, quiet, NULL);
  pthread_barrier_wait(&barrier);
  for (int i = 0; i < 1000; i++) batch();
  pthread_barrier_wait(&barrier);
  return pthread_join(thread, NULL);
}
