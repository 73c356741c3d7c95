// nesting DEPTH: a recursive-descent parser's three functions, on input nested so deep.
#include <stdlib.h>

#define STEP __attribute__((noinline)) void

STEP expression(int depth);

STEP make_node(void) { __asm__ volatile(""); }

STEP factor(int depth) {
  make_node();
  if (depth) expression(depth - 1);
  __asm__ volatile("");
}

STEP term(int depth) {
  factor(depth);
  __asm__ volatile("");
}

STEP expression(int depth) {
  term(depth);
  __asm__ volatile("");
}

int main(int argc, char** argv) {
  expression(argc > 1 ? atoi(argv[1]) : 0);
  return 0;
}
