// A little of all that a trace can hold: threads, markup, two heaps, a lock, a file and imports.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <ticktree.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void* volatile block;

__attribute__((noinline)) void lose_last(int depth) {
  TICKTREE_MEMORY_TAG("Level:Textures");
  block = malloc(9);
  if (depth) free(block), lose_last(depth - 1);
  TICKTREE_VALUE("depth", depth);
}

__attribute__((noinline)) void* hold(void* unused) {
  pthread_mutex_lock(&mutex);
  usleep(2000);
  lose_last(2);
  pthread_mutex_unlock(&mutex);
  return unused;
}

int main(void) {
  TICKTREE_REGION("Game:Load");
  pthread_t thread;
  pthread_create(&thread, NULL, hold, NULL);
  hold(NULL);
  TICKTREE_MARKER("loaded");
  pthread_join(thread, NULL);

  FILE* file = fopen("/dev/null", "w");
  fprintf(file, "%d", getpid());
  fclose(file);

  const ticktree_heap pool = ticktree_heap_create("pool");
  char* arena = malloc(99);
  ticktree_heap_alloc(pool, arena + 8, 8, 0);
  ticktree_heap_destroy(pool);
  free(arena);
  return 0;
}
