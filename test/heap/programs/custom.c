/* The custom-allocator API and registered tags, from C. */
#include <stdlib.h>
#include <ticktree.h>

static char memory[4096];
void* volatile block;

static void nest(int levels) {
  TICKTREE_MEMORY_TAG("Deep");
  if (levels)
    nest(levels - 1);
  else
    free(block = malloc(5));
}

int main(void) {
  const ticktree_tag audio = ticktree_tag_register(TICKTREE_NO_TAG, "Audio");
  const ticktree_tag music = ticktree_tag_register(audio, "Music");
  const ticktree_heap arena = ticktree_heap_create("arena");
  const ticktree_heap other = ticktree_heap_create("arena");
  (void)ticktree_tag_register(audio, "Unused");

  TICKTREE_MEMORY_TAG_BEGIN("audio");
  ticktree_heap_alloc(other, memory + 2048, 7, 0);
  {
    TICKTREE_MEMORY_TAG_USE(music);
    ticktree_heap_alloc(arena, memory, 100, 8);
    ticktree_heap_alloc_aligned(arena, memory + 256, 200, 64, 8);
    ticktree_heap_realloc(arena, memory, memory + 512, 300, 8);
    ticktree_heap_realloc(arena, memory + 512, NULL, 9999, 0);
    ticktree_heap_realloc_aligned(arena, memory + 256, memory + 1024, 400, 128, 8);
  }
  ticktree_heap_free(arena, memory + 512);
  ticktree_heap_destroy(arena);
  TICKTREE_MEMORY_TAG_END();
  TICKTREE_MEMORY_TAG_END();
  nest(299);
  return 0;
}
