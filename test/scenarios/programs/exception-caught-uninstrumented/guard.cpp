// Built without instrumentation.

__attribute__((noinline)) static void call_from_deep(void (*callback)()) {
  volatile char buffer[2048];
  for (volatile char& byte : buffer) byte = 0;
  callback();
  buffer[0] = 1;
}

void guarded(void (*task)(), void (*on_error)(), bool from_deep) {
  try {
    task();
  } catch (int) {
    if (from_deep)
      call_from_deep(on_error);
    else
      on_error();
  }
}
