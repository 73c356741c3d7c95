#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static _Thread_local volatile int sink;
static char handler_stack[1 << 17];

NOINLINE void last_words(void) { sink = (int)write(STDOUT_FILENO, "ok\n", 3); }
NOINLINE void handler(int sig) {
  last_words();
  _exit(sig);
}

NOINLINE void recurse(void) {
  volatile char padding[200];
  padding[0] = 1;
  if (sink >= 0) recurse();
  sink += padding[0];
}

NOINLINE void* worker(void* unused) {
  const stack_t stack = {.ss_sp = handler_stack, .ss_size = sizeof handler_stack};
  sigaltstack(&stack, NULL);
  recurse();
  return unused;
}

int main(void) {
  const struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK};
  sigaction(SIGSEGV, &action, NULL);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 1 << 20);
  pthread_t thread;
  pthread_create(&thread, &attributes, worker, NULL);
  pthread_join(thread, NULL);
  return 0;
}
