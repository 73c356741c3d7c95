// Calls `step` until the file "stop" appears.
#include <unistd.h>

__attribute__((noinline)) void step(void) { usleep(1000); }

int main(void) {
  while (access("stop", F_OK) != 0) step();
}
