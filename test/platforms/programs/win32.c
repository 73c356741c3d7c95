/* What only Windows programs do. Ends by TerminateProcess, with status 7 if all went well. */
#include <malloc.h>
#include <windows.h>

#define KEPT __attribute__((noinline, noclone)) static

static volatile int sink;
static void* main_fiber;

KEPT void step(void) { ++sink; }

KEPT void WINAPI fiber(void* unused) {
  (void)unused;
  for (;;) {
    step();
    SwitchToFiber(main_fiber);
  }
}

KEPT DWORD WINAPI worker(void* unused) {
  HRESULT(WINAPI * describe)
  (HANDLE, const wchar_t*) =
      (void*)GetProcAddress(GetModuleHandleA("kernelbase.dll"), "SetThreadDescription");
  describe(GetCurrentThread(), L"w\u00f6rker");
  step();
  return unused != NULL;
}

KEPT LONG WINAPI carry_on(EXCEPTION_POINTERS* exception) {
  return exception->ExceptionRecord->ExceptionCode == 0xE0000001 ? EXCEPTION_CONTINUE_EXECUTION
                                                                 : EXCEPTION_CONTINUE_SEARCH;
}

KEPT void fault(void) {
  RaiseException(0xE0000001, 0, 0, NULL);
  ++sink;
}

KEPT void sized(int size) {
  volatile char* block = _alloca(size);
  step();
  block[0] = 0;
}

KEPT void use_plugin(const char* name, int calls) {
  const HMODULE plugin = LoadLibraryA(name);
  void (*run)(void) = (void*)GetProcAddress(plugin, "run");
  while (calls--) run();
  FreeLibrary(plugin);
}

KEPT void last(int status) { TerminateProcess(GetCurrentProcess(), status); }

int main(void) {
  for (int i = 0; i < 5; ++i) use_plugin(i % 2 ? "omega.dll" : "alpha.dll", 10);
  main_fiber = ConvertThreadToFiber(NULL);
  void* const other = CreateFiber(0, fiber, NULL);
  for (int i = 0; i < 100; ++i) {
    SwitchToFiber(other);
    step();
  }
  WaitForSingleObject(CreateThread(NULL, 0, worker, NULL, 0, NULL), INFINITE);
  AddVectoredExceptionHandler(1, carry_on);
  for (int i = 0; i < 3; ++i) fault();
  SetLastError(7);
  for (int i = 1; i <= 50; ++i) sized(i * 100);
  last((int)GetLastError());
  return 1;
}
