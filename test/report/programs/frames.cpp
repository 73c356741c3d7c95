// A game's loop with one late frame, and children that end in different ways.
#include <sys/wait.h>
#include <ticktree.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <initializer_list>

#define NOINLINE __attribute__((noinline))

static volatile int sink;
static void* volatile block;

NOINLINE void tiny() { sink = sink + 1; }
NOINLINE void load_level() {
  TICKTREE_TEXT("level", "<b>cave</b>");
  usleep(400000);
}

template <int kCalls>
NOINLINE void repeat() {
  for (volatile int i = 0; i < kCalls; i = i + 1) tiny();
}

NOINLINE void frame(int number) {
  TICKTREE_VALUE("number", number);
  repeat<10>();
  if (number == 40) load_level();
}

NOINLINE void poison() { raise(SIGSEGV); }

NOINLINE void crash() {
  repeat<700000>();
  poison();
}

NOINLINE void hoard() {
  block = malloc(50 << 20);
  exit(3);
}

NOINLINE void free_twice() {
  block = malloc(24);
  free(block);
  free(block);  // The second time.
}

NOINLINE void leave_quietly() { _exit(0); }

int main() {
  for (int number = 0; number < 100; number++) frame(number);
  for (void (*const child)() : {crash, hoard, free_twice, leave_quietly}) {
    if (!fork()) child();
    wait(nullptr);
  }
}
