#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static _Thread_local volatile int sink;

NOINLINE void thread_leaf(void) { sink++; }
NOINLINE void child_leaf(void) { sink--; }

NOINLINE void* worker(void* unused) {
  for (int i = 0; i < 500000; i++) thread_leaf();
  return unused;
}

NOINLINE void fork_one(void) {
  if (fork() == 0) {
    for (int i = 0; i < 100; i++) child_leaf();
    _exit(0);
  }
  wait(NULL);
}

int main(void) {
  pthread_t threads[2];
  for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, worker, NULL);
  for (int i = 0; i < 30; i++) fork_one();
  for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
  puts("ok");
  return 0;
}
