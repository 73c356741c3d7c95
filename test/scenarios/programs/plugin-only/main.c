// The host is built without instrumentation and without the profiler.
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static void* use_plugin(void* arg) {
  void* library = dlopen("./libfilter.so", RTLD_NOW);
  if (!library) exit(1);
  void (*run)(int) = (void (*)(int))dlsym(library, "filter_run");
  run(3);
  run(4);
  dlclose(library);
  return arg;
}

int main(void) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, use_plugin, NULL) != 0) return 1;
  pthread_join(thread, NULL);
  puts("ok");
  return 0;
}
