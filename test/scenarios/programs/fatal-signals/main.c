#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static volatile int sink;

static const int fatal[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGILL,    SIGTRAP, SIGABRT, SIGBUS,
                            SIGFPE,  SIGKILL, SIGUSR1, SIGSEGV,   SIGUSR2, SIGPIPE, SIGALRM,
                            SIGTERM, SIGXCPU, SIGXFSZ, SIGVTALRM, SIGPROF, SIGSYS};

NOINLINE void leaf(void) { sink++; }

NOINLINE void die(int sig) {
  static int* volatile nowhere;
  if (sig == SIGSEGV) *nowhere = 1;
  // Shells start background jobs with these ignored.
  if (sig == SIGINT || sig == SIGQUIT || sig == SIGHUP) signal(sig, SIG_DFL);
  raise(sig);
  _exit(1);
}

NOINLINE void child(int sig) {
  for (int i = 0; i < 1000; i++) leaf();
  die(sig);
}

int main(void) {
  for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
    if (fork() == 0) child(fatal[i]);
    int status;
    if (wait(&status) < 0 || !WIFSIGNALED(status) || WTERMSIG(status) != fatal[i]) return fatal[i];
  }
  puts("ok");
  return 0;
}
