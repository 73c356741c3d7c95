#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

NOINLINE void use_plugin(const char* path, const char* entry, int steps) {
  void* library = dlopen(path, RTLD_NOW);
  if (!library) exit(1);
  void (*run)(int) = (void (*)(int))dlsym(library, entry);
  run(steps);
  dlclose(library);
}

int main(void) {
  use_plugin("./libalpha.so", "alpha_run", 3);
  use_plugin("./libomega.so", "omega_run", 5);
  use_plugin("./libalpha.so", "alpha_run", 4);
  puts("ok");
  return 0;
}
