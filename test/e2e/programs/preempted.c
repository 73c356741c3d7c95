// A tiny function that loses its processor during one of its first calls.
#define _GNU_SOURCE
#include <sched.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

__attribute__((no_instrument_function)) static long now_us(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

__attribute__((noinline)) void is_preempted(int call) {
  if (call != 100) return;
  for (const long start = now_us(); now_us() - start < 1000;) sched_yield();
}

int main(void) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);

  const pid_t rival = fork();
  if (rival < 0) return 1;
  if (rival == 0)
    for (alarm(20);;) {
    }
  for (int i = 0; i < 100000; i++) is_preempted(i);
  return kill(rival, SIGKILL);
}
