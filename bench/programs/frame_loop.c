// frame_loop FRAMES: each frame makes a million calls, four levels deep.
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

static volatile int sink;

NOINLINE void leaf(void) { sink++; }

NOINLINE void entity(void) {
  for (int i = 0; i < 99; i++) leaf();
}

NOINLINE void region(void) {
  for (int i = 0; i < 100; i++) entity();
}

NOINLINE void frame(void) {
  for (int i = 0; i < 100; i++) region();
}

int main(int argc, char** argv) {
  for (int frames = argc > 1 ? atoi(argv[1]) : 0; frames > 0; frames--) frame();
}
