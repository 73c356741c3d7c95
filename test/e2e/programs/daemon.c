// Leaves a daemon behind that makes its later calls once the file "go" exists.
#include <stdio.h>
#include <unistd.h>

static volatile int sink;

__attribute__((noinline)) void early(void) { sink++; }
__attribute__((noinline)) void late(void) { sink--; }

int main(void) {
  int ready[2];
  if (pipe(ready) != 0) return 1;
  if (fork() != 0) {
    close(ready[1]);
    char byte;
    return (int)read(ready[0], &byte, 1);
  }
  setsid();
  alarm(60);  // Never outlives a failed test for long.
  for (int i = 0; i < 10; i++) early();
  close(ready[1]);
  while (access("go", F_OK) != 0) usleep(1000);
  for (int i = 0; i < 1000000; i++) late();
  return fclose(fopen("done", "w"));
}
