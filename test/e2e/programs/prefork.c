// prefork REGIONS CHILDREN: the parent uses many sites, and each child a few of those.
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <ticktree.h>
#include <unistd.h>

__attribute__((noinline)) void tiny(int region) {
  char name[32];
  snprintf(name, sizeof name, "site %d", region);
  TICKTREE_REGION(name);
  TICKTREE_MEMORY_TAG("Outer:Inner");
  TICKTREE_VALUE("region", region);
  free(*(void* volatile[]){region < 10 ? malloc(10) : NULL});
}

int main(int argc, char** argv) {
  const int regions = atoi(argv[1]);
  for (int i = 0; i < regions + atoi(argv[argc - 1]); ++i) {
    const int is_child = i >= regions && fork() == 0;
    if (i < regions || is_child) tiny(is_child ? 7 : i);
    if (is_child) _exit(0);
    if (i >= regions) wait(NULL);
  }
  return 0;
}
