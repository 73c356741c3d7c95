// hard_hosts WAY: a host whose memory or limits make the leak scan hard. Each way loses one block
// of 777 bytes in lose(), and nothing else.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { kThreads = 8, kBlocks = 2000 };

static void* volatile kept[kBlocks];
static pthread_barrier_t barrier;

__attribute__((noinline)) void lose(void) {
  void* volatile block = malloc(777);
  block = NULL;
  (void)block;
}

static void* hold_on_stack(void* stays) {
  void* volatile block = malloc(64);
  pthread_barrier_wait(&barrier);
  while (stays) pause();
  free(block);
  return NULL;
}

// With no guard pages the stacks share one mapping, as they do from glibc 2.42 even with them.
static void share_a_mapping(void) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setguardsize(&attributes, 0);
  pthread_attr_setstacksize(&attributes, 256 << 10);
  pthread_barrier_init(&barrier, NULL, kThreads + 2);
  pthread_t threads[kThreads + 1];
  for (long i = 0; i <= kThreads; ++i)
    pthread_create(&threads[i], i < kThreads ? &attributes : NULL, hold_on_stack, (void*)(i % 2));
  pthread_barrier_wait(&barrier);
  for (int i = 0; i <= kThreads; i += 2) pthread_join(threads[i], NULL);
}

// Small blocks that are still listed, on pages that can no longer be read.
static void take_pages_away(void) {
  const size_t page = (size_t)getpagesize();
  for (int i = 0; i < kBlocks; ++i) kept[i] = malloc(200);
  char* const middle = (char*)((size_t)kept[kBlocks / 2] & ~(page - 1));
  mprotect(middle - page, page, PROT_NONE);
  munmap(middle, page);
}

static void use_libcs_own_handle(void) {
  void* const libc = dlopen("libc.so.6", RTLD_NOW | RTLD_NOLOAD);
  void (*const release)(void*) = (void (*)(void*))dlsym(libc, "free");
  void* (*const take)(size_t) = (void* (*)(size_t))dlsym(libc, "malloc");
  for (int i = 0; i < kBlocks; ++i) kept[i] = i % 2 ? malloc(200) : take(200);
  for (int i = 0; i < kBlocks; ++i) i % 2 ? release(kept[i]) : free(kept[i]);
  for (int i = 0; i < kBlocks; ++i) kept[i] = NULL;
}

static void leave_little_address_space(void) {
  unsigned long pages = 0;
  FILE* const file = fopen("/proc/self/statm", "r");
  if (fscanf(file, "%lu", &pages) != 1) abort();
  fclose(file);
  const struct rlimit limit = {pages * getpagesize() + (1 << 20), RLIM_INFINITY};
  setrlimit(RLIMIT_AS, &limit);
}

int main(int argc, char** argv) {
  const char* const way = argc > 1 ? argv[1] : "";
  if (strcmp(way, "stacks") == 0) share_a_mapping();
  if (strcmp(way, "pages") == 0) take_pages_away();
  if (strcmp(way, "handle") == 0) use_libcs_own_handle();
  if (strcmp(way, "limit") == 0) leave_little_address_space();
  if (strcmp(way, "valloc") == 0) kept[0] = pvalloc(1), kept[1] = malloc(100), free(kept[1]);
  lose();
  return 0;
}
