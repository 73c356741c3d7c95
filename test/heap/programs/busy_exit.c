/* What a program may be doing when the leak scan begins. Nothing here is lost. */
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void** volatile table;
static volatile int rounds;

static void* unmaps(void* unused) {
  for (;; ++rounds) {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE;
    void* const pages = mmap(NULL, 4 << 20, PROT_READ | PROT_WRITE, flags, -1, 0);
    usleep(300);
    munmap(pages, 4 << 20);
  }
  return unused;
}

static void* moves(void* unused) {
  for (;; ++rounds) table = realloc(table, (100 + rounds % 2 * 50) * sizeof *table);
  return unused;
}

static void frees(void) {
  for (int i = 0; i < 100; ++i) free(table[i]);
}
static void stop(int number) { exit(number != SIGALRM); }

static int keeps_usable_bytes(void) {
  char* volatile text = malloc(10);
  const size_t room = malloc_usable_size(text);
  memset(text, 'x', room);
  text = realloc(text, 100);
  const int is_kept = text[room - 1] == 'x';
  free(text);
  return is_kept;
}

int main(int argc, char** argv) {
  const char* const way = argv[argc - 1];
  if (!strcmp(way, "usable")) return !keeps_usable_bytes();
  table = malloc(100 * sizeof *table);
  for (int i = 0; i < 100; ++i) table[i] = malloc(500);
  if (!strcmp(way, "handler")) {
    atexit(frees);
    signal(SIGALRM, stop);
    ualarm(3000, 0);
    for (;;) {
      void* volatile block = malloc(32);
      free(block);
    }
  }
  sigset_t all;
  sigfillset(&all);
  const int unmapping = !strcmp(way, "unmap");
  if (unmapping) pthread_sigmask(SIG_BLOCK, &all, NULL);
  pthread_t thread;
  for (int i = 0; i < (unmapping ? 3 : 1); ++i)
    pthread_create(&thread, NULL, unmapping ? unmaps : moves, NULL);
  while (rounds < 5) usleep(1000);
  return 0;
}
