// Runs that tempt a reader into a wrong answer. The first argument chooses one.
#include <sys/wait.h>
#include <ticktree.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

void* volatile block;
volatile int sink;
char* volatile pool;

struct Vector {
  int operator*(int factor) const { return sink * factor; }
  int operator+(int milliseconds) const { return usleep(1000 * milliseconds); }
};

void load(int milliseconds) {
  block = malloc(1000);
  usleep(1000 * milliseconds);
}
void load(const char* milliseconds) { load(atoi(milliseconds)); }

int get(int index) { return index; }
int get(const char* /*name*/) { return usleep(5000); }

void hang() {
  fclose(fopen("hanging", "w"));
  pause();
}

void frame(bool is_slow) {
  TICKTREE_MARKER("frame");
  for (int i = 0; i < 2000; ++i) sink = get(i);
  if (is_slow) {
    TICKTREE_MARKER("boss");
    usleep(500000);
  }
}

void die() { abort(); }

void grab() { pool = static_cast<char*>(malloc(10000)); }
void carve() { ticktree_heap_alloc(ticktree_heap_create("pool"), pool, 4000, 0); }

int main(int argc, char** argv) {
  const std::string_view way = argv[1];
  const int number = argc > 2 ? atoi(argv[2]) : 0;
  if (way == "hang") hang();
  if (way == "load") load(argv[2]);
  for (int i = 0; way == "frames" && i < number; ++i) frame(i == 500);
  if (way == "frames") TICKTREE_MARKER("bug#2");
  for (int i = 0; way == "overloads" && i < number; ++i) sink = get(i) + Vector() * i;
  if (way == "overloads") sink = get("slow") + (Vector() + 5);
  if (way == "pool") grab(), carve();
  if (way == "parent-dies" || way == "child-dies" || way == "child-quits") {
    load(0);
    if (fork() == 0) {
      load(0);
      if (way == "child-dies") die();
      if (way == "child-quits") _exit(0);
      free(block);
      return 0;
    }
    wait(nullptr);
    if (way == "parent-dies") die();
  }
  return 0;
}
