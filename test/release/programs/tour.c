// tour [abort|snapshot]: uses all of <ticktree.h>, and a little of all that a trace can hold:
// threads, a child, a contended lock, a file, library calls, a leak and a hot, tiny function.
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <ticktree.h>
#include <unistd.h>

enum { kTinyCalls = 20000 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t held;
static void* volatile kept;
static volatile int sink;

__attribute__((noinline)) void tiny(void) { ++sink; }

__attribute__((noinline)) void handle(int size) {
  TICKTREE_REGION("Server:Request");
  TICKTREE_VALUE("size", size);
  for (int i = 0; i < size; ++i) tiny();
}

__attribute__((noinline)) void* holder(void* unused) {
  ticktree_set_thread_name("holder");
  pthread_mutex_lock(&mutex);
  pthread_barrier_wait(&held);
  usleep(100000);
  pthread_mutex_unlock(&mutex);
  return unused;
}

__attribute__((noinline)) void waiter(void) {
  pthread_t thread;
  pthread_barrier_init(&held, NULL, 2);
  pthread_create(&thread, NULL, holder, NULL);
  pthread_barrier_wait(&held);
  pthread_mutex_lock(&mutex);
  pthread_mutex_unlock(&mutex);
  pthread_join(thread, NULL);
}

__attribute__((noinline)) void lose(void) {
  TICKTREE_MEMORY_TAG("Level:Textures");
  for (int i = 0; i < 3; ++i) {
    void* volatile* const block = malloc(40);
    *block = malloc(8);
    kept = (void*)block;
  }
}

__attribute__((noinline)) void use_pool(void) {
  static char arena[256];
  const ticktree_heap pool = ticktree_heap_create("pool");
  const ticktree_tag tag = ticktree_tag_register(TICKTREE_NO_TAG, "Pool");
  {
    TICKTREE_MEMORY_TAG_USE(tag);
    ticktree_heap_alloc(pool, arena, 8, 4);
    ticktree_heap_realloc(pool, arena, arena + 16, 16, 4);
  }
  TICKTREE_MEMORY_TAG_BEGIN("Aligned");
  ticktree_heap_alloc_aligned(pool, arena + 64, 32, 64, 0);
  TICKTREE_MEMORY_TAG_END();
  TICKTREE_MEMORY_TAG_USE_BEGIN(tag);
  ticktree_heap_realloc_aligned(pool, arena + 64, arena + 128, 48, 64, 0);
  TICKTREE_MEMORY_TAG_END();
  ticktree_heap_free(pool, arena + 16);
  ticktree_heap_destroy(pool);
}

__attribute__((noinline)) void save(void) {
  const int file = open("/dev/null", O_WRONLY);
  sink = (int)write(file, "saved", 5) + getppid();
  close(file);
}

__attribute__((noinline)) void in_child(void) { ++sink; }
__attribute__((noinline)) void while_paused(void) { ++sink; }

int main(int argc, char** argv) {
  const char* const ending = argc > 1 ? argv[1] : "exit";
  if (fork() == 0) {
    in_child();
    _exit(0);
  }
  wait(NULL);
  TICKTREE_REGION_BEGIN("Load");
  lose();
  use_pool();
  save();
  TICKTREE_REGION_END();
  TICKTREE_MARKER_COLOR("loaded", TICKTREE_GREEN);
  waiter();
  for (int size = 1; size <= 4; ++size) handle(size * kTinyCalls / 10);
  TICKTREE_VALUE("ratio", 0.5);
  TICKTREE_VALUE("count", 7U);
  TICKTREE_MARKER("served");
  ticktree_pause();
  while_paused();
  ticktree_resume();
  if (strcmp(ending, "snapshot") == 0) return ticktree_snapshot("inside.ticks");
  if (strcmp(ending, "abort") == 0) abort();
  puts("ok");
  return 0;
}
