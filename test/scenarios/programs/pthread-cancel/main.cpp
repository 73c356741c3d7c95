#include <pthread.h>
#include <cstdio>

#define NOINLINE __attribute__((noinline))

static pthread_barrier_t started, cancel_sent;
static volatile int leaves;
static volatile int sink;

NOINLINE void leaf() { leaves = leaves + 1; }
NOINLINE void release() { sink = 1; }
NOINLINE void checkpoint() {
  pthread_testcancel();
  sink = 2;
}

struct Guard {
  NOINLINE ~Guard() {
    release();
    sink = 3;
  }
};

NOINLINE void* worker(void*) {
  Guard guard;
  // Barriers are not cancellation points.
  pthread_barrier_wait(&started);
  pthread_barrier_wait(&cancel_sent);
  for (int i = 0; i < 200000; i++) leaf();
  checkpoint();
  return nullptr;
}

int main() {
  pthread_t thread;
  void* result = nullptr;
  pthread_barrier_init(&started, nullptr, 2);
  pthread_barrier_init(&cancel_sent, nullptr, 2);
  if (pthread_create(&thread, nullptr, worker, nullptr) != 0) return 1;
  pthread_barrier_wait(&started);
  pthread_cancel(thread);
  pthread_barrier_wait(&cancel_sent);
  pthread_join(thread, &result);
  std::puts(result == PTHREAD_CANCELED && leaves == 200000 ? "ok" : "cancelled in the wrong place");
}
