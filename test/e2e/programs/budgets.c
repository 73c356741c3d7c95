// budgets fibers|threads|locked: prints how much of a limited resource the process has in use.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { kMany = 1000, kStackBytes = 128 << 10 };

static ucontext_t home;
static ucontext_t fibers[kMany];
static pthread_barrier_t barrier;
static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;

__attribute__((noinline)) void yield(int index) { swapcontext(&fibers[index], &home); }

__attribute__((noinline)) void* park(void* unused) {
  free(*(void* volatile[]){malloc(1)});
  pthread_barrier_wait(&barrier);
  pthread_mutex_lock(&gate);
  return unused;
}

static void start_fibers(void) {
  for (volatile int i = 0; i < kMany; ++i) {
    char* const stack = mmap(NULL, kStackBytes, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    mprotect(stack, 1, PROT_NONE);
    getcontext(&fibers[i]);
    fibers[i].uc_stack = (stack_t){.ss_sp = stack, .ss_size = kStackBytes};
    makecontext(&fibers[i], (void (*)(void))yield, 1, i);
    swapcontext(&home, &fibers[i]);
  }
}

static void start_threads(int count) {
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, kStackBytes);
  pthread_barrier_init(&barrier, NULL, 2);
  pthread_mutex_lock(&gate);
  for (pthread_t thread; count--; pthread_barrier_wait(&barrier)) {
    if (pthread_create(&thread, &small, park, NULL) != 0) abort();
  }
}

int main(int argc, char** argv) {
  const char* const what = argv[argc - 1];
  const int locks = strcmp(what, "locked") == 0;
  if (locks && mlockall(MCL_FUTURE) != 0) return 1;
  strcmp(what, "fibers") == 0 ? start_fibers() : start_threads(locks ? 4 : kMany);
  FILE* const file = fopen(locks ? "/proc/self/status" : "/proc/self/maps", "r");
  long used = 0;
  for (char line[512]; fgets(line, sizeof line, file);) {
    if (!locks) ++used;
    if (strncmp(line, "VmLck:", 6) == 0) used = atol(line + 6);
  }
  printf("%ld\n", used);
  return 0;
}
