#include <stdio.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static volatile int sink;

NOINLINE void leaf(void) { sink++; }
NOINLINE void replace(const char* path, const char* rest) {
  execl(path, path, rest, (char*)NULL);
  sink++;
}

int main(int argc, char** argv) {
  const char* rest = argc > 1 ? argv[1] : "...";
  replace("./missing", rest);
  for (int i = 0; i < 100; i++) leaf();
  if (*rest != '\0') replace(argv[0], rest + 1);
  puts("ok");
  return 0;
}
