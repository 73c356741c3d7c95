// shapes WHAT COUNT: a run that is large in one way: threads, processes, depth, paths or blocks.
// Each calls `request` a few times, which allocates and takes a lock, so every reader has work.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <ticktree.h>
#include <unistd.h>

#define STEP __attribute__((noinline)) static void
#define NO_TAIL_CALL __asm__ volatile("")

enum { ROUNDS = 4, STACK_BYTES = 1 << 17 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t start;
static void* volatile block;

STEP request(void) {
  pthread_mutex_lock(&lock);
  block = malloc(24);
  usleep(1);
  pthread_mutex_unlock(&lock);
}

// All threads want one lock at once.
static void* client(void* unused) {
  for (int i = 0; i < ROUNDS; i++) {
    pthread_barrier_wait(&start);
    request();
  }
  return unused;
}

STEP threads(long count) {
  pthread_t* const all = calloc(count, sizeof *all);
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, STACK_BYTES);
  pthread_barrier_init(&start, NULL, count);
  for (long i = 0; i < count; i++) {
    if (pthread_create(&all[i], &small, client, NULL)) abort();
  }
  for (long i = 0; i < count; i++) pthread_join(all[i], NULL);
  free(all);
}

STEP processes(long count) {
  for (long i = 0; i < count; i++) {
    if (fork() == 0) {
      request();
      exit(0);
    }
    wait(NULL);
  }
}

// Mutual recursion that allocates on each level.
STEP odd(long depth);
STEP even(long depth) {
  block = malloc(24);
  if (depth > 0) odd(depth - 1);
  NO_TAIL_CALL;
}
STEP odd(long depth) {
  even(depth - 1);
  NO_TAIL_CALL;
}

// A binary tree of `count` calls, each on a path of its own.
STEP left(long count);
STEP right(long count);
#define BRANCH(name)                       \
  STEP name(long count) {                  \
    if (count > 1) left(count / 2);        \
    if (count > 2) right((count - 1) / 2); \
    NO_TAIL_CALL;                          \
  }
BRANCH(left)
BRANCH(right)

STEP blocks(long count) {
  for (long i = 0; i < count; i++) block = malloc(16 + i % 100);
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const long count = atol(argv[2]);
  TICKTREE_MARKER("start");
  if (!strcmp(argv[1], "threads")) threads(count);
  if (!strcmp(argv[1], "processes")) processes(count);
  if (!strcmp(argv[1], "depth")) even(count);
  if (!strcmp(argv[1], "paths")) left(count);
  if (!strcmp(argv[1], "blocks")) blocks(count);
  for (int i = 0; i < ROUNDS; i++) request();
  return 0;
}
