// count_signals [own-group]: prints how many signals it has handled once the file "stop" exists.
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static volatile sig_atomic_t handled;

static void handle(int number) {
  handled += number != 0;
  close(open("handled", O_CREAT | O_WRONLY, 0600));
}

int main(int argc, char** argv) {
  if (argc > 1 && argv[1][0] == 'o') setpgid(0, 0);
  signal(SIGTERM, handle);
  signal(SIGALRM, handle);
  signal(SIGRTMIN, handle);  // These queue, so a second one cannot merge with the first.
  close(open("ready", O_CREAT | O_WRONLY, 0600));
  while (access("stop", F_OK) != 0) usleep(1000);
  printf("%d\n", handled);
  return 0;
}
