// stranded_children MISHAP: a child and a grandchild start with no `descriptors`, or with a file
// `size` limit of zero. After a `brief` lack of descriptors they get them back.
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noinline)) void leaf(void) { __asm__ volatile(""); }

int main(int argc, char** argv) {
  const char* const mishap = argv[argc - 1];
  const int resource = strcmp(mishap, "size") == 0 ? RLIMIT_FSIZE : RLIMIT_NOFILE;
  struct rlimit usual;
  getrlimit(resource, &usual);
  const struct rlimit none = {0, usual.rlim_max};
  for (int generation = 0; generation < 2; ++generation) {
    if (fork() != 0) {
      int status = 1;
      wait(&status);
      return status != 0;
    }
    setrlimit(resource, &none);
    leaf();
    if (strcmp(mishap, "brief") == 0) setrlimit(resource, &usual);
    for (int i = 0; i < 100000; ++i) leaf();
  }
  return 0;
}
