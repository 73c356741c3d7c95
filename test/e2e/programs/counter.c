// counter FILE: calls leaf until it is killed, and keeps the count of its bodies in FILE.
#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

static volatile uint64_t* count;

__attribute__((noinline)) void leaf(void) { ++*count; }

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  count = mmap(NULL, sizeof *count, PROT_READ | PROT_WRITE, MAP_SHARED, open(argv[1], O_RDWR), 0);
  if (count == MAP_FAILED) return 1;
  // A bound on the trace, should the killer be slow.
  while (*count < 20000000) leaf();
  pause();
  return 1;
}
