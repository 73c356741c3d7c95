// One call of handle, in which every thousandth call of leaf stalls.
#include <unistd.h>

__attribute__((noinline)) void leaf(int stalls) {
  if (stalls) usleep(100000);
  __asm__ volatile("");
}

__attribute__((noinline)) void handle(void) {
  for (int i = 1; i <= 4000; ++i) leaf(i % 1000 == 0);
}

int main(void) {
  handle();
  return 0;
}
