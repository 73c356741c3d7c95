#include <alloca.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))

static volatile int sink;
static jmp_buf escape;

NOINLINE void touch(volatile char* bytes, int size) {
  memset((char*)bytes, size, size);
  sink++;
}
NOINLINE void give_up(void) { longjmp(escape, 1); }
NOINLINE void after(void) { sink = 0; }

NOINLINE void aligned(int size) {
  _Alignas(256) volatile char block[256];
  touch(block, sizeof block);
  if (size % 5 == 0) give_up();
}

NOINLINE void variable_array(int size) {
  volatile char bytes[size];
  touch(bytes, size);
  aligned(size);
  sink++;
}

NOINLINE void growing(int size) {
  for (int i = 0; i < 3; i++) touch(alloca(size), size);
  variable_array(size);
  sink++;
}

NOINLINE void attempt(int size) {
  if (setjmp(escape) == 0) growing(size);
  touch(alloca(size), size);
  after();
}

int main(void) {
  for (int i = 0; i < 100; i++) attempt(1 + i * 37 % 100 * 41);
  puts("ok");
  return 0;
}
