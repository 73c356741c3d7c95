static volatile int sink;

__attribute__((noinline)) static void WORK(void) { ++sink; }

__declspec(dllexport) void run(void) {
  WORK();
  ++sink;
}
