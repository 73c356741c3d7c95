/* With -DLIBRARY, a library that has branch protection. Otherwise a program that has its hooks
 * patched away, and then jumps into the same page where there is no landing pad. */
#ifdef LIBRARY

__attribute__((noipa, aligned(4096))) int hot(int value) { return value + 1; }

__attribute__((noipa, no_instrument_function)) void stray(void) {
  __asm__ volatile("adr x9, 1f; br x9; 1: nop" : : : "x9");
}

#else

#include <stdio.h>
#include <string.h>

int hot(int value);
void stray(void);

int main(void) {
  char before[64];
  memcpy(before, (void*)hot, sizeof before);
  for (int i = 0; i < 1000;) i = hot(i);
  puts(memcmp(before, (void*)hot, sizeof before) ? "patched" : "");
  fflush(stdout);
  stray();
}

#endif
