// live_blocks COUNT [shuffled]: leaves a list of so many blocks for the leak scan, linked in the
// order of their addresses or in a random one. A child does the work, so that the processor time
// that is printed includes its exit.
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void* volatile head;

static void build(long count, int is_shuffled) {
  void*** const blocks = malloc(count * sizeof *blocks);
  for (long i = 0; i < count; ++i) {
    const long place = is_shuffled ? random() % (i + 1) : i;
    void** const block = malloc(16);
    blocks[i] = place < i ? blocks[place] : block;
    blocks[place] = block;
  }
  for (long i = 0; i < count; ++i) {
    *blocks[i] = head;
    head = blocks[i];
  }
  free(blocks);
}

int main(int argc, char** argv) {
  if (fork() == 0) {
    build(atol(argv[1]), argc > 2);
    return 0;
  }
  struct rusage use;
  wait3(NULL, 0, &use);
  printf("%f\n", (double)(use.ru_utime.tv_sec + use.ru_stime.tv_sec) +
                     (double)(use.ru_utime.tv_usec + use.ru_stime.tv_usec) / 1e6);
  return 0;
}
