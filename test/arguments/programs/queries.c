// queries [FILLER]: calls whose time is decided by their input, or by nothing. Sleeps stand for
// work, and are far apart, so that a busy machine cannot reorder them.
#include <stdio.h>
#include <stdlib.h>
#include <ticktree.h>
#include <unistd.h>

#define STEP __attribute__((noinline))

volatile long sink;

STEP void tiny(int row) { sink += row; }

STEP int get(int id, const char* table) {
  if (table[0] == 'o') usleep(40000);
  return sink += id, id % 5;
}

STEP void fill(const char* label, long calls) {
  for (sink += label[0]; calls > 0; --calls) tiny((int)calls);
  usleep(100000);
}

STEP void execute(const char* sql, int rows) {
  for (sink += sql[0]; rows > 0; --rows) tiny(rows);
}

int main(int argc, char** argv) {
  const char* volatile tables[] = {"users", "orders", "items"};
  for (int id = 0; id < 200; ++id) sink += get(id, tables[id % 50 == 7 ? 1 : id % 2 * 2]);
  execute(tables[0], 1 + argc / 9);
  execute(tables[2], 3000);
  for (int frame = 0; frame < 20; ++frame) {
    ticktree_region_begin("Frame");
    ticktree_text("level", frame == 5 ? "cave and more" : "yard and more", 4);
    if (frame == 5) usleep(300000);
    ticktree_region_end();
  }
  if (argc > 1) fill(tables[1], atol(argv[1]));
  return 0;
}
