#include <limits.h>
#include <pthread.h>
#include <stdio.h>

#define NOINLINE __attribute__((noinline))

static _Thread_local volatile int sink;

NOINLINE void leaf(void) { sink++; }

NOINLINE void* worker(void* unused) {
  for (int i = 0; i < 10; i++) leaf();
  return unused;
}

int main(void) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
  for (int batch = 0; batch < 100; batch++) {
    pthread_t threads[50];
    for (int i = 0; i < 50; i++) {
      if (pthread_create(&threads[i], &attributes, worker, NULL) != 0) return 1;
    }
    for (int i = 0; i < 50; i++) pthread_join(threads[i], NULL);
  }
  puts("ok");
  return 0;
}
