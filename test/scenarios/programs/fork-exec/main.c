#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static volatile int sink;
static int status = -1;

NOINLINE void prepare(void) { sink++; }
NOINLINE void after(void) { sink++; }

NOINLINE void run_child(void) {
  prepare();
  execl("./child", "child", (char*)NULL);
  _exit(127);
}

NOINLINE void* launcher(void* arg) {
  pid_t pid = fork();
  if (pid == 0) run_child();
  if (pid > 0) waitpid(pid, &status, 0);
  after();
  return arg;
}

int main(void) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, launcher, NULL) != 0) return 1;
  pthread_join(thread, NULL);
  puts(status == 0 ? "ok" : "child failed");
  return 0;
}
