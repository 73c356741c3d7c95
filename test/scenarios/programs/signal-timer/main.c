#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

enum { TICKS = 200, ITERATIONS = 300000 };

static const struct itimerspec soon = {.it_value = {.tv_nsec = 50000}};
static timer_t timer;
static volatile sig_atomic_t ticks;
static volatile int sink;

NOINLINE void count_tick(void) { ticks++; }
NOINLINE void leaf(void) { sink++; }

// The timer is one-shot and re-armed here, so it fires exactly TICKS times.
NOINLINE void handler(int sig) {
  (void)sig;
  count_tick();
  if (ticks < TICKS) timer_settime(timer, 0, &soon, NULL);
}

NOINLINE void work(void) {
  for (int i = 0; i < ITERATIONS; i++) leaf();
}

int main(void) {
  struct sigaction action = {.sa_handler = handler};
  sigaction(SIGALRM, &action, NULL);
  if (timer_create(CLOCK_MONOTONIC, NULL, &timer) != 0) return 1;
  timer_settime(timer, 0, &soon, NULL);
  work();
  while (ticks < TICKS) usleep(1000);
  puts("ok");
  return 0;
}
