/* Blocks that are held in every kind of place, and blocks that are lost in several ways. */
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static void* volatile global;
static void* volatile scratch;
static __thread void* volatile local;
static sem_t ready;
static int newest;

NOINLINE void held_by_global(void) { *(void* volatile*)(global = malloc(100)) = malloc(101); }
NOINLINE void held_by_thread_local(void) { local = malloc(102); }
NOINLINE void held_by_mapping(void) {
  void* volatile* pages =
      mmap(NULL, 1 << 24, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  pages[1 << 20] = malloc(103);
}

NOINLINE void* held_by_waiting_thread(void* blocks_signals) {
  sigset_t all;
  sigfillset(&all);
  if (blocks_signals) pthread_sigmask(SIG_BLOCK, &all, NULL);
  void* volatile block = malloc(104);
  newest = (int)syscall(SYS_gettid);
  sem_post(&ready);
  if (pause() != 0) puts("interrupted");
  return block;
}

/* Only then can a thread that blocks signals be seen into. */
static int is_paused(int thread) {
  char text[64];
  snprintf(text, sizeof text, "/proc/self/task/%d/syscall", thread);
  const int file = open(text, O_RDONLY);
  const ssize_t size = read(file, text, sizeof text - 1);
  close(file);
  return size <= 0 || (text[size] = 0, atoi(text) == SYS_pause);
}

NOINLINE void lost_list(void) {
  for (int i = 0; i < 5; ++i) {
    void* volatile* node = malloc(40);
    *node = scratch;
    scratch = (void*)node;
  }
  scratch = NULL;
}

NOINLINE void lost_cycle(void) {
  void* volatile* first = malloc(200);
  void* volatile* second = malloc(200);
  *first = (void*)second;
  *second = (void*)first;
}

NOINLINE void lost_large(void) { scratch = malloc(132 << 10), scratch = NULL; }

NOINLINE void* lost_by_ended_thread(void* unused) {
  void* volatile block = malloc(300);
  return block ? unused : NULL;
}

NOINLINE void lost_at_the_top(void) { scratch = malloc(100008), scratch = NULL; }

int main(void) {
  pthread_t thread;
  sem_init(&ready, 0, 0);
  for (long i = 0; i < 2; ++i) {
    pthread_create(&thread, NULL, held_by_waiting_thread, (void*)i);
    sem_wait(&ready);
    while (!is_paused(newest)) usleep(100);
  }
  pthread_create(&thread, NULL, lost_by_ended_thread, NULL);
  pthread_join(thread, NULL);
  held_by_global(), held_by_thread_local(), held_by_mapping();
  lost_list(), lost_cycle(), lost_large();
  const time_t now = time(NULL);
  printf("%d\n", localtime(&now) != NULL);
  lost_at_the_top();
  return 0;
}
