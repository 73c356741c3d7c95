// Honest uses of <ticktree.h> that its macros could trip over.
#include <ticktree.h>

#include <algorithm>
#include <atomic>

struct Flags {
  unsigned bits : 3;
};

// Optimised, each macro here is a jump, and all return to one place.
__attribute__((noinline)) void event(int kind) {
  if (kind == 0) return TICKTREE_REGION_BEGIN("load");
  if (kind == 1) return TICKTREE_MARKER("load");
  if (kind == 2) return TICKTREE_VALUE("load", 3);
  return TICKTREE_REGION_END();
}

int main(int argc, char** argv) {
  for (int kind = 0; kind < 3 + argc; ++kind) event(kind);
  const Flags flags = {5};
  const std::atomic<int> shared(7);
  TICKTREE_VALUE("bits", flags.bits);
  TICKTREE_VALUE("atomic", shared);
  TICKTREE_VALUE("lambda", std::count_if(argv, argv + argc, [](char* word) { return *word; }));
  const ticktree_heap heap = ::ticktree_heap_create("pool");
  ::ticktree_heap_alloc_aligned(heap, argv, 8, 8, 0);
  ::ticktree_heap_realloc_aligned(heap, argv, argv, 4, 8, 0);
  ::ticktree_heap_destroy(heap);
  ::ticktree_pause();
  ::ticktree_resume();
  return 0;
}
