#include <unistd.h>

static volatile int sink;

__attribute__((noinline)) void callee(void) { usleep(200000); }

int main(void) {
  for (int i = 0; i < 1000; ++i) {
    if (i % 10 == 0) {
      sink = 1;  // tenth
    } else if (i == 501) {
      usleep(20000);  // slow
    } else if (i == 503) {
      callee();  // call
    }
  }
  return 0;
}
