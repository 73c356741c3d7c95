// One thread faults while another is busy and a third naps.
#define _GNU_SOURCE
#include <pthread.h>
#include <unistd.h>

static volatile int sink;

__attribute__((noinline)) void leaf(void) { sink++; }
__attribute__((noinline)) void nap(void) { usleep(100); }
__attribute__((noinline)) void store(volatile int* place) { *place = 1; }

static void* busy(void* unused) {
  pthread_setname_np(pthread_self(), "busy");
  while (!unused) leaf();
  return unused;
}

static void* sleepy(void* unused) {
  pthread_setname_np(pthread_self(), "sleepy");
  while (!unused) nap();
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, busy, NULL);
  pthread_create(&thread, NULL, sleepy, NULL);
  int place = 0;
  for (int i = 2000000; i >= 0; i--) store(i ? &place : NULL);
  return 0;
}
