#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static volatile int sink;

NOINLINE void handle_request(void) { sink++; }

NOINLINE void detach(void) {
  setsid();
  if (fork() != 0) exit(0);
  if (chdir("state") != 0) exit(1);
  for (int fd = 0; fd < 1024; fd++) close(fd);
}

// Returns 0 if nothing was written to the journal behind the daemon's back.
NOINLINE int serve(void) {
  int journal = open("journal", O_WRONLY | O_CREAT | O_TRUNC, 0600);
  for (int i = 0; i < 16; i++)
    if (dup(journal) < 0) return 1;
  for (int i = 0; i < 100000; i++) handle_request();

  struct stat info;
  return fstat(journal, &info) != 0 || info.st_size != 0;
}

int main(void) {
  // Adopt the daemon, so that the run ends only when it has finished.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  if (fork() == 0) {
    detach();
    exit(serve());
  }

  int succeeded = 0;
  for (int i = 0; i < 2; i++) {
    int status;
    succeeded += wait(&status) > 0 && status == 0;
  }
  puts(succeeded == 2 ? "ok" : "daemon failed");
  return 0;
}
