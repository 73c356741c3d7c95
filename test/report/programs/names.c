/* Opens a region and a tag for each argument. */
#include <stdlib.h>
#include <ticktree.h>

void* volatile block;

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    TICKTREE_REGION(argv[i]);
    TICKTREE_MEMORY_TAG(argv[i]);
    block = malloc(1);
  }
  return 0;
}
