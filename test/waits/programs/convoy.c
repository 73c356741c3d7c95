// convoy THREADS: four times over, all threads want one lock at once.
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_THREADS = 4096, STACK_BYTES = 1 << 17 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t start;

__attribute__((noinline)) void query(void) {
  pthread_mutex_lock(&lock);
  usleep(1);
  pthread_mutex_unlock(&lock);
}

static void* client(void* unused) {
  for (int i = 0; i < 4; i++) {
    pthread_barrier_wait(&start);
    query();
  }
  return unused;
}

int main(int argc, char** argv) {
  static pthread_t threads[MOST_THREADS];
  const int count = argc > 1 ? atoi(argv[1]) : 0;
  if (count < 1 || count > MOST_THREADS) return 2;
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, STACK_BYTES);
  pthread_barrier_init(&start, NULL, count);
  for (int i = 0; i < count; i++) {
    if (pthread_create(&threads[i], &small, client, NULL)) return 3;
  }
  for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
  return 0;
}
