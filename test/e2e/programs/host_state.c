// Makes many calls, then prints what a profiler might have disturbed.
#include <dirent.h>
#include <signal.h>
#include <stdio.h>

static volatile int sink;

__attribute__((noinline)) void leaf(void) { sink++; }

int main(void) {
  for (int i = 0; i < 1000000; i++) leaf();

  sigset_t blocked;
  sigprocmask(SIG_BLOCK, NULL, &blocked);
  for (int sig = 1; sig < 32; sig++) {
    struct sigaction action;
    sigaction(sig, NULL, &action);
    printf("signal %d: default %d, ignored %d, blocked %d\n", sig, action.sa_handler == SIG_DFL,
           action.sa_handler == SIG_IGN, sigismember(&blocked, sig));
  }

  printf("replaced the default: %d\n", signal(SIGBUS, SIG_IGN) == SIG_DFL);

  int threads = 0;
  DIR* tasks = opendir("/proc/self/task");
  for (const struct dirent* task; (task = readdir(tasks)) != NULL;) {
    threads += task->d_name[0] != '.';
  }
  printf("threads: %d\ninput: ", threads);
  for (int c; (c = getchar()) != EOF;) putchar(c);
  return 0;
}
