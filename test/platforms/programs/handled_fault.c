/* Survives a fault that Windows handles for it, and is killed later. */
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

static volatile int sink;

__attribute__((noinline)) static void step(void) { ++sink; }

int main(void) {
  step();
  const BOOL has_faulted = IsBadReadPtr((void*)8, 1);
  step();
  TerminateProcess(GetCurrentProcess(), has_faulted ? 7 : 1);
  return 1;
}
