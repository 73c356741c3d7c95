#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static volatile int sink;

enum { ROUNDS = 3 };

static const struct itimerspec soon = {.it_value = {.tv_nsec = 300000}};
static timer_t timer;
static volatile sig_atomic_t rounds;

NOINLINE void main_leaf(void) { sink++; }
NOINLINE void handler_leaf(void) { sink--; }

NOINLINE void handler(int sig) {
  (void)sig;
  for (int i = 0; i < 1000000; i++) handler_leaf();
  if (++rounds < ROUNDS) timer_settime(timer, 0, &soon, NULL);
}

int main(void) {
  const struct sigaction action = {.sa_handler = handler};
  sigaction(SIGALRM, &action, NULL);
  if (timer_create(CLOCK_MONOTONIC, NULL, &timer) != 0) return 1;
  timer_settime(timer, 0, &soon, NULL);
  for (int i = 0; i < 200000; i++) main_leaf();
  while (rounds < ROUNDS) usleep(1000);
  puts("ok");
  return 0;
}
