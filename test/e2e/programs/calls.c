// calls [COUNT [STATUS]]: main calls work, which calls leaf COUNT times (1000 by default).
// Fails if errno changes under it. With $GATE set, stops halfway until that file exists.
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static volatile int sink;

__attribute__((noinline)) void leaf(void) { sink++; }

__attribute__((no_instrument_function)) static void wait_at_gate(void) {
  const char* gate = getenv("GATE");
  if (gate == NULL) return;
  char waiting[4096];
  snprintf(waiting, sizeof waiting, "%s.waiting", gate);
  close(open(waiting, O_CREAT | O_WRONLY, 0600));
  while (access(gate, F_OK) != 0) usleep(1000);
}

__attribute__((noinline)) void work(long count) {
  volatile int* error = &errno;
  for (long i = 0; i < count; i++) {
    if (i == count / 2) wait_at_gate();
    *error = EDOM;
    leaf();
    if (*error != EDOM) abort();
  }
}

int main(int argc, char** argv) {
  work(argc > 1 ? atol(argv[1]) : 1000);
  puts("ok");
  return argc > 2 ? atoi(argv[2]) : 0;
}
