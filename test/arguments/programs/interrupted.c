// Threads, a signal handler and a forked child all call `echo`, whose values check each other.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CALLS = 20000 };

__attribute__((noinline)) long echo(long number, const char* digits) {
  __asm__ volatile("" : : "r"(digits) : "memory");
  return -number;
}

static void on_alarm(int number) {
  char digits[] = "14";
  __asm__ volatile("" : : "r"(echo(number, digits)));
}

static void* count(void* unused) {
  for (long number = 100; number < 100 + CALLS; ++number) {
    char digits[24];
    snprintf(digits, sizeof digits, "%ld", number);
    __asm__ volatile("" : : "r"(echo(number, digits)));
  }
  return unused;
}

int main(void) {
  signal(SIGALRM, on_alarm);
  const struct itimerval often = {{0, 50}, {0, 50}};
  setitimer(ITIMER_REAL, &often, NULL);
  pthread_t thread;
  pthread_create(&thread, NULL, count, NULL);
  count(NULL);
  pthread_join(thread, NULL);
  if (fork() == 0) {
    count(NULL);
    _exit(0);
  }
  const struct itimerval never = {{0, 0}, {0, 0}};
  setitimer(ITIMER_REAL, &never, NULL);
  return wait(NULL) < 0;
}
