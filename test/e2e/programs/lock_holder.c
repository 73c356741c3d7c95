// One request rebuilds while it holds a lock, and one on another thread waits for it.
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t rebuilding;

__attribute__((noinline)) void rebuild(void) {
  sem_post(&rebuilding);
  while (__atomic_load_n(&lock.__data.__lock, __ATOMIC_RELAXED) < 2) usleep(100);  // A waiter.
  usleep(400000);
}

__attribute__((noinline)) void lookup(int rebuilds) {
  pthread_mutex_lock(&lock);
  if (rebuilds) rebuild();
  pthread_mutex_unlock(&lock);
}

__attribute__((noinline)) void handle(int rebuilds) { lookup(rebuilds); }

static void* other(void* unused) {
  sem_wait(&rebuilding);
  for (int i = 0; i < 100; i++) handle(0);
  return unused;
}

int main(void) {
  pthread_t thread;
  sem_init(&rebuilding, 0, 0);
  pthread_create(&thread, NULL, other, NULL);
  for (int i = 0; i < 100; i++) handle(i == 50);
  return pthread_join(thread, NULL);
}
