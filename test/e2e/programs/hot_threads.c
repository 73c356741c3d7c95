// Four threads run through tiny functions while those are muted and patched; so do a forked child
// and a library that is loaded again and again. Prints a checksum of all that they computed.
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))

enum { THREADS = 4, ROUNDS = 200, STEPS = 2000 };

static volatile unsigned sink;

NOINLINE unsigned tiny(unsigned value) { return value * 3 + 1; }
NOINLINE void tail(unsigned value) { sink = value; }
NOINLINE double wide(double a, double b) { return a * 0.5 + b; }

NOINLINE unsigned heavy(unsigned value) {
  for (int i = 0; i < 20000; i++) value = value * 1664525U + (value >> 7);
  return value;
}

// Alike but for their work, so that a compiler may give them one exit.
INLINE unsigned often(unsigned value) { return tiny(value); }
INLINE unsigned seldom(unsigned value) { return heavy(value); }

NOINLINE unsigned step(unsigned value, int is_rare) {
  value = is_rare ? seldom(value) : often(value);
  tail(value);
  return value + (unsigned)wide(value & 255, 1);
}

NOINLINE unsigned after_round(unsigned value) { return heavy(value); }

NOINLINE unsigned round_of(unsigned value, int round) {
  for (int i = 0; i < STEPS; i++) value = step(value, round > ROUNDS / 2 && i == 1000);
  return after_round(value);
}

NOINLINE void* work(void* state) {
  for (int round = 0; round < ROUNDS; round++)
    *(unsigned*)state = round_of(*(unsigned*)state, round);
  return NULL;
}

int main(void) {
  pthread_t threads[THREADS];
  unsigned states[THREADS + 1] = {1, 2, 3, 4, 5};
  for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, &states[i]);
  for (int i = 0; i < 6; i++) {
    void* library = dlopen(i % 3 ? "./libalpha.so" : "./libomega.so", RTLD_NOW);
    ((void (*)(int))dlsym(library, i % 3 ? "alpha_run" : "omega_run"))(100000);
    dlclose(library);
  }
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  int status = 0;
  if (fork() == 0) {
    work(&states[THREADS]);
    _exit(states[THREADS] & 127);
  }
  wait(&status);
  printf("%u %d\n", states[0] ^ states[1] ^ states[2] ^ states[3], status);
  return 0;
}
