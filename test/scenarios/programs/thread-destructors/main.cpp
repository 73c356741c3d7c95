#include <pthread.h>

#include <cstdio>

#define NOINLINE __attribute__((noinline))

static volatile int sink;
static pthread_key_t key;

NOINLINE void flush_local() { sink = 1; }
NOINLINE void flush_key() { sink = 2; }

struct Local {
  int uses = 0;
  NOINLINE ~Local() {
    flush_local();
    sink = uses;
  }
};
static thread_local Local local;

// Setting the key again asks for another round; glibc grants four.
NOINLINE void destroy_key(void* value) {
  for (int i = 0; i < 1000; i++) flush_key();
  pthread_setspecific(key, value);
}

NOINLINE void* worker(void*) {
  local.uses++;
  pthread_setspecific(key, &key);
  return nullptr;
}

int main() {
  pthread_key_create(&key, destroy_key);
  for (int i = 0; i < 20; i++) {
    pthread_t thread;
    pthread_create(&thread, nullptr, worker, nullptr);
    pthread_join(thread, nullptr);
  }
  std::puts("ok");
}
