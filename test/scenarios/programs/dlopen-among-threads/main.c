#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

NOINLINE void* worker(void* unused) {
  for (int i = 0; i < 50; i++) {
    void* library = dlopen("./libplugin.so", RTLD_NOW);
    if (library == NULL) exit(1);
    ((void (*)(void))dlsym(library, "plugin_run"))();
    dlclose(library);
  }
  return unused;
}

int main(void) {
  pthread_t threads[3];
  for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, worker, NULL);
  for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
  puts("ok");
  return 0;
}
