// Uses up every descriptor, then makes calls on the same thread and on a new one.
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

enum { LIMIT = 64 };

static volatile int sink;

__attribute__((noinline)) void leaf(void) { sink++; }

__attribute__((noinline)) void* work(void* unused) {
  for (int i = 0; i < 1000000; i++) leaf();
  return unused;
}

int main(int argc, char** argv) {
  (void)argv;
  // With an argument, the runtime's own descriptor goes too.
  if (argc > 1) closefrom(3);
  setrlimit(RLIMIT_NOFILE, &(struct rlimit){LIMIT, LIMIT});
  while (open("/dev/null", O_RDONLY) >= 0) {
  }
  work(NULL);
  pthread_t thread;
  if (pthread_create(&thread, NULL, work, NULL) != 0) return 1;
  pthread_join(thread, NULL);
  puts("ok");
  return 0;
}
