// Many threads that fill their rings at the same time.
#include <pthread.h>

enum { kThreads = 100 };
static pthread_barrier_t start;
static volatile int sink;

__attribute__((noinline)) void leaf(void) { (void)sink; }

static void* work(void* unused) {
  pthread_barrier_wait(&start);
  for (int i = 0; i < 40000; i++) leaf();
  return unused;
}

int main(void) {
  pthread_t threads[kThreads];
  pthread_barrier_init(&start, NULL, kThreads);
  for (int i = 0; i < kThreads; i++) pthread_create(&threads[i], NULL, work, NULL);
  for (int i = 0; i < kThreads; i++) pthread_join(threads[i], NULL);
  return 0;
}
