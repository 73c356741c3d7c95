// own_pages mmap|malloc|brief: fills 25 MiB, which it takes from the kernel or from malloc.
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { kBytes = 25 << 20 };

int main(int argc, char** argv) {
  free(*(void* volatile[]){malloc(100)});
  char* const volatile block =
      strcmp(argv[argc - 1], "malloc") == 0
          ? malloc(kBytes)
          : mmap(NULL, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memset(block, 1, kBytes);
  if (strcmp(argv[argc - 1], "brief") == 0) munmap(block, kBytes);
  return 0;
}
