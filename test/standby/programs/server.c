// Does as each line of the FIFO `commands` says, and then adds a line to `replies`.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <ticktree.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static volatile long total;
static volatile int is_spinning;
static int (*plugged)(int);

APART void parse(int id) { total += id; }

APART void handle(int id) {
  parse(id);
  parse(id + 1);
  ++total;
}

APART void batch(int requests) {
  for (int id = 0; id < requests; ++id) handle(id);
  ++total;
}

APART void spin(void) {
  for (is_spinning = 1; is_spinning;) continue;
}

APART void* spinner(void* unused) {
  spin();
  ++total;
  return unused;
}

APART void* sleeper(void* unused) {
  for (;;) pause();
  return unused;
}

APART void use_plugin(void) {
  if (!plugged) plugged = (int (*)(int))dlsym(dlopen("./plugin.so", RTLD_NOW), "plugged");
  for (int i = 0; i < 1000; ++i) total += plugged(i);
}

APART void in_child(int requests, int crashes) {
  if (fork() == 0) {
    batch(requests);
    if (crashes) abort();
    _exit(0);
  }
  wait(0);
}

APART void sandbox(void) {
  struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
  const struct sock_fprog filter = {1, &allow};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
    abort();
}

// Changes when a hook of `parse` is patched.
static unsigned long code_sum(void) {
  unsigned long sum = 0;
  for (int i = 0; i < 32; ++i) sum = sum * 31 + ((const volatile unsigned char*)parse)[i];
  return sum;
}

APART void obey(const char* command, int number) {
  pthread_t thread;
  if (!strcmp(command, "batch")) batch(number);
  if (!strcmp(command, "plugin")) use_plugin();
  if (!strcmp(command, "fork")) in_child(number, 0);
  if (!strcmp(command, "crash")) in_child(number, 1);
  if (!strcmp(command, "exec") && system("./server brief") != 0) abort();
  if (!strcmp(command, "sandbox")) sandbox();
  if (!strcmp(command, "pause")) ticktree_pause();
  if (!strcmp(command, "resume")) ticktree_resume();
  if (!strcmp(command, "sleep")) pthread_create(&thread, 0, sleeper, 0);
  if (!strcmp(command, "spin") && !pthread_create(&thread, 0, spinner, 0))
    while (!is_spinning) usleep(1000);
  if (!strcmp(command, "cancel") && !pthread_create(&thread, 0, sleeper, 0)) {
    pthread_cancel(thread);
    pthread_join(thread, 0);
  }
  if (!strcmp(command, "quit")) exit(0);
  ++total;
}

// Any interruption of its wait is fatal.
APART void serve(void) {
  struct pollfd commands = {open("commands", O_RDWR), POLLIN, 0};
  const int replies = open("replies", O_WRONLY | O_CREAT | O_APPEND, 0666);
  for (dprintf(replies, "%lu\n", code_sum()); poll(&commands, 1, -1) == 1;) {
    char line[64] = "";
    if (read(commands.fd, line, sizeof line - 1) <= 0) break;
    char* const number = strchr(line, ' ');
    *number = 0;
    obey(line, (int)strtol(number + 1, 0, 10));
    dprintf(replies, "%lu\n", code_sum());
  }
  perror("poll");
}

int main(int argc, char** argv) {
  (void)argv;
  if (argc > 1) {
    batch(10);
    return 0;
  }
  serve();
  return 1;
}
