#include <search.h>
#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

static volatile int sink;

NOINLINE int key_of(const void* item) {
  sink++;
  return *(const int*)item;
}
NOINLINE int compare(const void* a, const void* b) { return key_of(a) - key_of(b); }

// Two elements take one comparison, whichever algorithm qsort uses.
NOINLINE int sort_pair(void) {
  int pair[] = {2, 1};
  qsort(pair, 2, sizeof pair[0], compare);
  return pair[0] == 1;
}

NOINLINE int find_fourth(void) {
  int items[] = {10, 20, 30, 40, 50}, key = 40;
  size_t count = 5;
  return lfind(&key, items, &count, sizeof key, compare) == &items[3];
}

int main(void) {
  for (int i = 0; i < 10; i++)
    if (!sort_pair()) return 1;
  puts(find_fourth() ? "ok" : "not found");
  return 0;
}
