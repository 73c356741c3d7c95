// traders [SNAPSHOTS]: threads hand blocks to each other, and free each one once. Each thread saves
// so many snapshots; with no number they go on until the file "stop" exists.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <ticktree.h>
#include <unistd.h>

enum { kThreads = 4, kSlots = 256, kTradesInARound = 20000 };

static void* slots[kSlots];
static int rounds;

__attribute__((noinline)) void trade(unsigned slot) {
  free(__atomic_exchange_n(&slots[slot % kSlots], malloc(32), __ATOMIC_ACQ_REL));
}

static void* work(void* number) {
  for (int round = 0; rounds ? round < rounds : access("stop", F_OK) != 0; ++round) {
    for (unsigned i = 0; i < kTradesInARound; ++i) {
      trade(i * 7 + (unsigned)(size_t)number);
      if (!rounds && i % 64 == 0) usleep(100);
    }
    char name[64];
    snprintf(name, sizeof name, "snapshot.%zu.%d.ticks", (size_t)number, round);
    if (rounds) ticktree_snapshot(name);
  }
  return NULL;
}

int main(int argc, char** argv) {
  rounds = argc > 1 ? atoi(argv[1]) : 0;
  pthread_t threads[kThreads];
  for (size_t i = 0; i < kThreads; ++i) pthread_create(&threads[i], NULL, work, (void*)i);
  fclose(fopen("started", "w"));
  for (size_t i = 0; i < kThreads; ++i) pthread_join(threads[i], NULL);
  return 0;
}
