#include <setjmp.h>
#include <stdio.h>

#define NOINLINE __attribute__((noinline))

static jmp_buf on_error;
static volatile int sink;

NOINLINE void fail(void) {
  sink = 1;
  longjmp(on_error, 1);
}
NOINLINE void parse_value(void) {
  fail();
  sink = 2;
}
NOINLINE void parse(void) {
  parse_value();
  sink = 3;
}
NOINLINE void recover(void) { sink = 4; }
NOINLINE void finish(void) { sink = 5; }

NOINLINE void try_parse(void) {
  if (setjmp(on_error) == 0)
    parse();
  else
    recover();
  sink = 6;
}

int main(void) {
  for (int i = 0; i < 2000; i++) try_parse();
  finish();
  puts("ok");
  return 0;
}
