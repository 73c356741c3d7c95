#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static volatile int sink;

enum { ROUNDS = 200 };

static const struct itimerspec soon = {.it_value = {.tv_nsec = 40000}};
static timer_t outer_timer, inner_timer;
static volatile sig_atomic_t rounds, inner_done;

NOINLINE void main_leaf(void) { sink++; }
NOINLINE void outer_leaf(void) { sink++; }
NOINLINE void inner_leaf(void) { sink++; }

NOINLINE void inner_handler(int sig) {
  for (int i = 0; i < 10; i++) inner_leaf();
  inner_done = sig;
}

NOINLINE void outer_handler(int sig) {
  (void)sig;
  inner_done = 0;
  timer_settime(inner_timer, 0, &soon, NULL);
  for (int i = 0; i < 5000; i++) outer_leaf();
  while (!inner_done) {
  }
  if (++rounds < ROUNDS) timer_settime(outer_timer, 0, &soon, NULL);
}

static void make_timer(timer_t* timer, int sig, void (*handler)(int)) {
  const struct sigaction action = {.sa_handler = handler};
  sigaction(sig, &action, NULL);
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = sig};
  timer_create(CLOCK_MONOTONIC, &event, timer);
}

int main(void) {
  make_timer(&outer_timer, SIGUSR1, outer_handler);
  make_timer(&inner_timer, SIGUSR2, inner_handler);
  timer_settime(outer_timer, 0, &soon, NULL);
  for (int i = 0; i < 500000; i++) main_leaf();
  while (rounds < ROUNDS) usleep(1000);
  puts("ok");
  return 0;
}
