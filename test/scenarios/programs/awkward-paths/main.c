#include <pthread.h>
#include <stdio.h>

#define NOINLINE __attribute__((noinline))

static _Thread_local volatile int sink;

static NOINLINE void leaf(void) { sink++; }

static NOINLINE void* work(void* unused) {
  for (int i = 0; i < 100000; i++) leaf();
  return unused;
}

int main(void) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, work, NULL) != 0) return 1;
  work(NULL);
  pthread_join(thread, NULL);
  puts("ok");
  return 0;
}
