#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#define NOINLINE __attribute__((noinline))

enum { WAVES = 75, THREADS = 8 };

static atomic_int sink;

NOINLINE void leaf(void) { sink++; }

NOINLINE void* worker(void* arg) {
  for (int i = 0; i < 5; i++) leaf();
  return arg;
}

int main(void) {
  for (int wave = 0; wave < WAVES; wave++) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
      if (pthread_create(&threads[i], NULL, worker, NULL) != 0) return 1;
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  }
  puts("ok");
  return 0;
}
