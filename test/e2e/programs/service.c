// Serves "requests" until the file "stop" appears, or as many as its argument says. Request 700 is
// slow, and request 900 is slow and makes a million calls. It takes a snapshot if "snap" is set.
#include <stdio.h>
#include <stdlib.h>
#include <ticktree.h>
#include <unistd.h>

static volatile int sink;

__attribute__((noinline)) void leaf(void) { sink++; }
__attribute__((noinline)) void stall(void) { usleep(400000); }

__attribute__((noinline)) void handle(long id, int is_planted) {
  TICKTREE_VALUE("id", id);
  if (is_planted && id == 700) stall();
  for (int i = is_planted && id == 900 && getenv("long") ? 1000000 : 100; i > 0; i--) leaf();
}

int main(int argc, char** argv) {
  const long count = argc > 1 ? atol(argv[1]) : -1;
  for (long id = 0; count < 0 ? access("stop", F_OK) != 0 : id < count; id++) {
    handle(id, getenv("planted") != NULL);
    if (id == 1000 && getenv("snap") && ticktree_snapshot(getenv("snap")) != 0) return 1;
    if (id == 1000 && count < 0) fclose(fopen("serving", "w"));
    if (count < 0 && id % 50 == 0) usleep(500);
  }
  return 0;
}
