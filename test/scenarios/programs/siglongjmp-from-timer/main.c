#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))

static volatile int sink;
static sigjmp_buf escape;
static timer_t timer;

NOINLINE void leaf(void) { sink++; }
NOINLINE void timed_out(void) { sink--; }
NOINLINE void last_work(void) { sink = 0; }
NOINLINE void handler(int sig) { siglongjmp(escape, sig); }

NOINLINE void spin(int round) {
  const struct itimerspec soon = {.it_value = {.tv_nsec = 30000 + 37 * round}};
  timer_settime(timer, 0, &soon, NULL);
  for (;;) leaf();
}

NOINLINE void attempt(int round) {
  if (sigsetjmp(escape, 1) == 0) spin(round);
  timed_out();
}

int main(void) {
  const struct sigaction action = {.sa_handler = handler};
  sigaction(SIGALRM, &action, NULL);
  if (timer_create(CLOCK_MONOTONIC, NULL, &timer) != 0) return 1;
  for (int round = 0; round < 500; round++) attempt(round);
  for (int i = 0; i < 300000; i++) last_work();
  puts("ok");
  return 0;
}
