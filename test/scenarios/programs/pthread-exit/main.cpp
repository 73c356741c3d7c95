#include <pthread.h>

#include <cstdio>

#define NOINLINE __attribute__((noinline))

static volatile int sink;

NOINLINE void leaf() { sink = 1; }
NOINLINE void quit() {
  sink = 2;
  pthread_exit(nullptr);
}
NOINLINE void deeper() {
  quit();
  sink = 3;
}

struct Guard {
  NOINLINE ~Guard() { sink = 4; }
};

NOINLINE void* worker(void*) {
  const Guard guard;
  deeper();
  return nullptr;
}

static pthread_t main_thread;

NOINLINE void* survivor(void*) {
  pthread_join(main_thread, nullptr);
  for (int i = 0; i < 200000; i++) leaf();
  std::puts("ok");
  return nullptr;
}

int main() {
  pthread_t thread;
  for (int i = 0; i < 4; i++) {
    pthread_create(&thread, nullptr, worker, nullptr);
    pthread_join(thread, nullptr);
  }
  main_thread = pthread_self();
  pthread_create(&thread, nullptr, survivor, nullptr);
  quit();
}
