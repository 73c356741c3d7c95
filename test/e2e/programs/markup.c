/* Every part of <ticktree.h>, in the C and C++ that both languages accept. */
#include <stdio.h>
#include <ticktree.h>

static volatile int sink;
static int evaluated;

__attribute__((noinline)) static void leaf(void) { sink = 1; }

__attribute__((noinline)) static void forgets_to_end(void) {
  TICKTREE_REGION_BEGIN("Forgotten");
  leaf();
}

__attribute__((noinline)) static void resumes_inside(void) {
  leaf();
  ticktree_resume();
  leaf();
}

int main(void) {
  char name[16];
  int level;
  ticktree_set_thread_name("a name longer than fifteen");
  for (level = 0; level < 4; level++) {
    snprintf(name, sizeof name, "Level:%d", level % 2);
    {
      TICKTREE_REGION(name);
      leaf();
    }
    if (level == 1) TICKTREE_MARKER_COLOR("half", TICKTREE_RGB(1, 2, 3));
  }
  TICKTREE_MARKER("done");
  TICKTREE_VALUE("signed", -(++evaluated));
  TICKTREE_VALUE("unsigned", UINT64_MAX);
  TICKTREE_VALUE("float", 0.25F);
  TICKTREE_VALUE("double", 1.5);
  TICKTREE_VALUE("size", sizeof name);
  forgets_to_end();
  TICKTREE_REGION_END();
  ticktree_pause();
  leaf();
  resumes_inside();
  printf("%d\n", evaluated);
  return 0;
}
