// Names that would act on a terminal, turn the text around, or break XML.
#include <stdlib.h>
#include <sys/prctl.h>
#include <ticktree.h>

#define ODD  \
  "\xc2\x9b" \
  "31m \xe2\x80\xae \xef\xbf\xbe \x9b \x1b"  // NOLINT(misc-misleading-bidirectional)

static void* volatile block;

int main(void) {
  prctl(PR_SET_NAME, ODD);
  for (int i = 0; i < 3; i++) {
    TICKTREE_REGION("region " ODD);
    TICKTREE_MEMORY_TAG("tag " ODD);
    TICKTREE_VALUE("value " ODD, i);
    TICKTREE_MARKER("marker " ODD);
    block = malloc(100);
  }
  return 0;
}
