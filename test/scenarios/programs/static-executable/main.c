#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

NOINLINE void allocate(void) {
  void* volatile block = malloc(64);
  free(block);
}

NOINLINE void* worker(void* arg) {
  for (int i = 0; i < 5; i++) allocate();
  return arg;
}

int main(void) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, worker, NULL) != 0) return 1;
  allocate();
  pthread_join(thread, NULL);
  puts("ok");
  return 0;
}
