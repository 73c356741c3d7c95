// Keeps calling, starting threads, forking and loading a plugin, until there is a file `stop`. It
// fails if any result is wrong.
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static volatile int is_over;

APART double leaf(double sum, int step) {
  __asm__ volatile("");
  return sum + step;
}

APART void handle(void) {
  double sum = 0;
  errno = EDOM;
  for (int step = 0; step < 100; ++step) sum = leaf(sum, step);
  if (sum != 4950 || errno != EDOM) abort();
}

APART void* worker(void* unused) {
  while (!is_over) handle();
  return unused;
}

APART void* brief(void* unused) {
  for (int i = 0; i < 10; ++i) handle();
  return unused;
}

APART void load_plugin(void) {
  void* const library = dlopen("./plugin.so", RTLD_NOW);
  int (*const plugged)(int) = (int (*)(int))dlsym(library, "plugged");
  for (int i = 0; i < 1000; ++i) {
    if (plugged(i) != 2 * i) abort();
  }
  dlclose(library);
}

APART void run_child(void) {
  if (fork() == 0) _exit(brief(0) != 0);
  int status = 1;
  if (wait(&status) < 0 || status != 0) abort();
}

int main(void) {
  pthread_t workers[2];
  for (int i = 0; i < 2; ++i) pthread_create(&workers[i], 0, worker, 0);
  fclose(fopen("serving", "w"));
  for (int round = 0; access("stop", F_OK) != 0; ++round) {
    pthread_t thread;
    pthread_create(&thread, 0, brief, 0);
    load_plugin();
    pthread_join(thread, 0);
    if (round % 4 == 0) run_child();
    usleep(2000);
  }
  is_over = 1;
  for (int i = 0; i < 2; ++i) pthread_join(workers[i], 0);
}
