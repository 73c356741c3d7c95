#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

static volatile int sink;

NOINLINE int through_system(void) {
  sink++;
  return system("./child && mkdir -p away && cd away && ../child");
}

NOINLINE int through_popen(void) {
  FILE* stream = popen("./child | cat", "r");
  return stream == NULL || fgetc(stream) != EOF || pclose(stream) != 0;
}

int main(void) {
  puts(through_system() == 0 && through_popen() == 0 ? "ok" : "a child failed");
  return 0;
}
