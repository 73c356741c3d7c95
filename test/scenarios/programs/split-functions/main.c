#include <stdio.h>

#define NOINLINE __attribute__((noinline))

static volatile int sink;

__attribute__((cold)) NOINLINE void complain(void) { sink = 0; }

static NOINLINE void scale(int factor, int unused) {
  (void)unused;
  sink += factor;
}

NOINLINE int check(int value) {
  if (value % 10 == 0) {
    complain();
    scale(3, value);
    return 1;
  }
  scale(3, value);
  return 0;
}

int main(void) {
  int complaints = 0;
  for (int i = 0; i < 100; i++) complaints += check(i);
  puts(complaints == 10 ? "ok" : "wrong");
  return 0;
}
