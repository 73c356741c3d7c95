// Loads a plugin, lazily and privately, twice.
#include <dlfcn.h>

int main(void) {
  for (int round = 0; round < 2; ++round) {
    void* plugin = dlopen("./libplugin.so", RTLD_LAZY | RTLD_LOCAL);
    if (!plugin || dlerror()) return 1;
    int (*run)(int) = (int (*)(int))dlsym(plugin, "run");
    if (run(1) != 4 || (void*)run != dlsym(plugin, "run")) return 2;
    dlclose(plugin);
  }
  return 0;
}
