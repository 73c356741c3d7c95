// Something for every view and export: threads, recursion, regions, values, markers, allocations,
// and names that would be markup if they were not kept as text.
#include <pthread.h>
#include <ticktree.h>

#include <cstdlib>
#include <thread>

#define NOINLINE __attribute__((noinline))

volatile unsigned sink;
void* volatile block;

NOINLINE void spin(int rounds) {
  for (int i = 0; i < rounds; ++i) sink = sink + 1;
}

NOINLINE void descend(int depth) {
  spin(100);
  if (depth > 0) descend(depth - 1);
  sink = 0;
}

NOINLINE void load() {
  TICKTREE_MEMORY_TAG("<i>level</i>");
  for (int i = 0; i < 10; ++i) block = std::malloc(1000);
  block = nullptr;
  for (int i = 0; i < 7; ++i) spin(10000);  // </script><img src=x onerror="document.title=1">
}

NOINLINE void play(int frames) {
  TICKTREE_REGION("</script><img src=x onerror=\"document.title=1\">;\\n&amp;\nend");
  for (int i = 0; i < frames; ++i) {
    block = std::malloc(64);
    std::free(block);
    spin(5);
  }
}

NOINLINE void helper() {
  pthread_setname_np(pthread_self(), "<b>helper");
  for (int i = 0; i < 3; ++i) spin(20000000);
}

int main(int argc, char** argv) {
  std::thread(helper).join();
  TICKTREE_VALUE("free memory", 1000);
  TICKTREE_MARKER("loading");
  load();
  spin(20000000);
  TICKTREE_MARKER_COLOR("playing", 0xff8000);
  TICKTREE_VALUE("free memory", 700);
  play(argc > 1 ? std::atoi(argv[1]) : 100);
  descend(argc > 2 ? std::atoi(argv[2]) : 4);
}
