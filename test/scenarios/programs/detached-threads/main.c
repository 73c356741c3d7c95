#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

enum { THREADS = 3 };

static pthread_barrier_t warmed_up;
static atomic_int sink;

NOINLINE void counted(void) { sink++; }
NOINLINE void background(void) { sink++; }

NOINLINE void* worker(void* arg) {
  for (int i = 0; i < 1000; i++) counted();
  pthread_barrier_wait(&warmed_up);

  // The process exits somewhere in this loop.
  for (int round = 0; round < 5000; round++) {
    for (int i = 0; i < 100; i++) background();
    usleep(100);
  }
  return arg;
}

int main(void) {
  pthread_barrier_init(&warmed_up, NULL, THREADS + 1);
  for (int i = 0; i < THREADS; i++) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, worker, NULL) != 0) return 1;
    pthread_detach(thread);
  }
  pthread_barrier_wait(&warmed_up);
  usleep(2000);
  puts("ok");
  return 0;
}
