/* Does what its argument names. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

void* volatile block;
volatile int steps;

NOINLINE void make(void) { block = malloc(64); }
NOINLINE void drop(void) { free(block), ++steps; }
NOINLINE void drop_again(void) { free(block), steps += 2; }
NOINLINE void lose(void) { block = strdup("lost"), block = NULL; }
NOINLINE void handler(int number) { lose(), steps += number; }
NOINLINE void interrupted(void) { raise(SIGUSR1), ++steps; }
NOINLINE void lose_in_child(void) { block = malloc(32), block = NULL; }

NOINLINE void forks(void) {
  lose(), make();
  if (fork() == 0) drop(), lose_in_child(), exit(0);
  wait(NULL), drop();
}

static void* volatile slots[64];

NOINLINE void* trade(void* unused) {
  for (unsigned i = 0; i < 250000; ++i)
    free(__atomic_exchange_n(&slots[i * 7 % 64], malloc(16 + i % 3 * 16), __ATOMIC_ACQ_REL));
  return unused;
}

NOINLINE void threads(void) {
  pthread_t ids[4];
  for (int i = 0; i < 4; ++i) pthread_create(&ids[i], NULL, trade, NULL);
  for (int i = 0; i < 4; ++i) pthread_join(ids[i], NULL);
  for (int i = 0; i < 64; ++i) free(slots[i]);
}

/* As a daemon does. Prints the first free descriptor, and how far any of the files has moved. */
NOINLINE void reuses_descriptors(void) {
  long moved = 0;
  for (int file = 3; file < 20; ++file) close(file);
  for (int file = 3; file < 20; ++file) dup2(open("data", O_RDWR), file);
  interrupted();
  for (int file = 3; file < 20; ++file) moved += lseek(file, 0, SEEK_CUR);
  printf("%ld\n", moved);
}

NOINLINE void say_and_exit(const char* text) {
  puts(text);
  if (steps == 0) exit(0);
}

int main(int argc, char** argv) {
  const char* const way = argc > 1 ? argv[1] : "";
  signal(SIGUSR1, handler);
  if (!strcmp(way, "double")) make(), drop(), drop_again();
  if (!strcmp(way, "unknown")) make(), block = (char*)block + 1, drop();
  if (!strcmp(way, "lose")) lose();
  if (!strcmp(way, "signal")) interrupted();
  if (!strcmp(way, "fork")) forks();
  if (!strcmp(way, "threads")) threads();
  if (!strcmp(way, "descriptors")) reuses_descriptors();
  if (!strcmp(way, "first-descriptor")) printf("%d\n", open("/dev/null", O_RDONLY));
  if (!strcmp(way, "kill")) make(), raise(SIGKILL);
  if (!strcmp(way, "exit")) {
    char* const held = malloc(77);
    say_and_exit(strcpy(held, way));
    free(held);
  }
  return 0;
}
