// A real-time program, which locks all of its pages within the usual limit of 8 MiB.
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>

__attribute__((noinline)) int mix(int sample) {
  asm volatile("");
  return sample / 2;
}

__attribute__((noinline)) void* audio_thread(void* unused) {
  for (int i = 0; i < 1000; ++i) mix(i);
  return unused;
}

int main(void) {
  if (mlockall(MCL_CURRENT | MCL_FUTURE)) return perror("mlockall"), 1;
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 128 << 10);
  pthread_t thread;
  if (pthread_create(&thread, &small, audio_thread, NULL)) return puts("no thread"), 1;
  pthread_join(thread, NULL);
  puts("ok");
  return 0;
}
