// Destructors must run when a thread exits or is cancelled, which a global libunwind breaks.
#include <pthread.h>
#include <unistd.h>

#include <cstdio>
#include <string>

struct Guard {
  std::string name;
  ~Guard() { std::puts(name.c_str()); }
};

void* exits(void* /*unused*/) {
  const Guard guard = {"unwound by pthread_exit"};
  pthread_exit(nullptr);
}

void* waits(void* /*unused*/) {
  const Guard guard = {"unwound by pthread_cancel"};
  for (;;) pause();
}

int main() {
  pthread_t thread;
  pthread_create(&thread, nullptr, exits, nullptr);
  pthread_join(thread, nullptr);
  pthread_create(&thread, nullptr, waits, nullptr);
  pthread_cancel(thread);
  pthread_join(thread, nullptr);
}
