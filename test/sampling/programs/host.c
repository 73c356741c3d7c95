// host TRAP: does something that a sampler's signal could spoil, while it keeps the processor busy.
// Exits with 0 if it saw nothing that it would not have seen alone.
#define _GNU_SOURCE
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define REQUIRE(claim) ((claim) ? (void)0 : (printf("not so: %s\n", #claim), exit(1)))

static char** arguments;

static long cpu_us(void) {
  struct timespec now;
  syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

NOINLINE void burn(long us) {
  for (const long end = cpu_us() + us; cpu_us() < end;) {
    for (volatile int i = 0; i < 5000; ++i) continue;
  }
}

static void* burn_in_thread(void* unused) {
  burn(100000);
  return unused;
}

static void in_thread(void* (*work)(void*)) {
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, work, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void waits_for_signals(void) {
  sigset_t all;
  sigset_t pending;
  memset(&all, 0xFF, sizeof all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  const int file = signalfd(-1, &all, SFD_NONBLOCK);
  for (int i = 0; i < 50; ++i) {
    struct signalfd_siginfo details;
    burn(2000);
    REQUIRE(read(file, &details, sizeof details) < 0 && errno == EAGAIN);
    REQUIRE(sigtimedwait(&all, NULL, &(struct timespec){0, 1000}) < 0 && errno == EAGAIN);
    REQUIRE(sigpending(&pending) == 0 && sigisemptyset(&pending));
  }
}

static void resets_handlers(void) {
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action;
    REQUIRE(sigaction(number, NULL, &action) != 0 || action.sa_handler == SIG_DFL ||
            action.sa_handler == SIG_IGN);
    signal(number, SIG_DFL);
  }
  burn(100000);
}

static void sleeps(void) {
  for (int i = 0; i < 2000; ++i) {
    burn(50);
    REQUIRE(poll(NULL, 0, 0) == 0 && nanosleep(&(struct timespec){0, 1000}, NULL) == 0);
  }
}

static void on_fiber(void) { burn(100000); }

// The kernel's signal frame alone would overflow it.
static void has_tiny_fiber(void) {
  enum { kPage = 4096, kRoom = 1536 };
  char* const pages =
      mmap(NULL, 2 * kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages, kPage, PROT_NONE);
  burn(1);  // Binds what it calls, which takes more stack than the fiber has.
  ucontext_t here;
  ucontext_t fiber;
  getcontext(&fiber);
  fiber.uc_stack = (stack_t){pages + kPage, 0, kRoom};
  fiber.uc_link = &here;
  makecontext(&fiber, on_fiber, 0);
  swapcontext(&here, &fiber);
}

static void use_signal_stack(size_t size) {
  stack_t before;
  REQUIRE(sigaltstack(&(stack_t){malloc(size), 0, size}, &before) == 0);
  REQUIRE(before.ss_flags == SS_DISABLE);
  burn(50000);
  REQUIRE(sigaltstack(&(stack_t){NULL, SS_DISABLE, 0}, &before) == 0 && before.ss_size == size);
  burn(50000);
  REQUIRE(sigaltstack(NULL, &before) == 0 && before.ss_flags == SS_DISABLE);
}

static void has_signal_stack(void) { use_signal_stack(1 << 17); }
static void has_tiny_signal_stack(void) { use_signal_stack(2048); }

// Each image is busy as it is replaced.
static void execs(void) {
  const int left = arguments[2] ? atoi(arguments[2]) : 12;
  burn(left ? 12000 : 100000);
  char next[16];
  sprintf(next, "%d", left - 1);
  if (left) execl(arguments[0], arguments[0], arguments[1], next, NULL);
}

static void forbids_timers(void) {
  struct sock_filter filter[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_timer_create, 2, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)};
  const struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
  REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
  burn(100000);
  in_thread(burn_in_thread);
}

static volatile sig_atomic_t own_samples;
static void on_own_sample(int number) { own_samples += number == SIGPROF; }

static void profiles_itself(void) {
  signal(SIGPROF, on_own_sample);
  setitimer(ITIMER_PROF, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);
  burn(200000);
  setitimer(ITIMER_PROF, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
  REQUIRE(own_samples >= 5);
}

static volatile int cleanups;
static void clean_up(void* unused) { cleanups += !unused; }

static void* await_cancel(void* unused) {
  pthread_cleanup_push(clean_up, NULL);
  while (!unused) pause();
  pthread_cleanup_pop(0);
  return NULL;
}

// glibc installs its own handler for our signal at the first pthread_cancel.
static void cancels(void) {
  for (int i = 0; i < 3; ++i) {
    pthread_t thread;
    void* result = NULL;
    pthread_create(&thread, NULL, await_cancel, NULL);
    burn(20000);
    usleep(5000);
    pthread_cancel(thread);
    REQUIRE(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
  }
  REQUIRE(cleanups == 3);
  in_thread(burn_in_thread);
}

static void counts_descriptors(void) {
  const int first = dup(0);
  close(first);
  burn(100000);
  REQUIRE(dup(0) == first);
}

int main(int argc, char** argv) {
#define TRAP(name) \
  { #name, name }
  static const struct {
    const char* name;
    void (*run)(void);
  } traps[] = {TRAP(waits_for_signals),
               TRAP(resets_handlers),
               TRAP(sleeps),
               TRAP(has_tiny_fiber),
               TRAP(has_signal_stack),
               TRAP(has_tiny_signal_stack),
               TRAP(execs),
               TRAP(forbids_timers),
               TRAP(profiles_itself),
               TRAP(cancels),
               TRAP(counts_descriptors)};
  arguments = argv;
  for (size_t i = 0; argc > 1 && i < sizeof traps / sizeof *traps; ++i) {
    if (strcmp(argv[1], traps[i].name) == 0) return traps[i].run(), 0;
  }
  return 2;
}
