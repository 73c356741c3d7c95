// Logs 512 KB that cannot be compressed.
#include <stdlib.h>
#include <ticktree.h>

__attribute__((noinline)) void log_noise(void) {
  char bytes[512];
  for (size_t i = 0; i < sizeof bytes; ++i) bytes[i] = (char)(rand() >> 8);
  TICKTREE_TEXT_N("noise", bytes, sizeof bytes);
}

int main(void) {
  for (int i = 0; i < 1000; ++i) log_noise();
  return 0;
}
