// Hides gcc's attributes from the header, so that its scope guard is instrumented as cl's would be.
#include <stddef.h>
#include <stdint.h>
#undef __GNUC__
#undef __clang__
#include <ticktree.h>

static volatile int sink;

static void inside() { sink = 1; }
static void after() { sink = 2; }

static void nest(int depth) {
  TICKTREE_REGION("Nest");
  if (depth) nest(depth - 1);
}

int main() {
  for (int i = 0; i < 100; ++i) {
    {
      TICKTREE_REGION("Outer");
      TICKTREE_MEMORY_TAG("Tag");
      TICKTREE_REGION("Inner");
      inside();
    }
    after();
  }
  nest(2);
  after();
}
