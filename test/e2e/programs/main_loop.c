// An interpreter in small: eval is nearly always brief, but its outermost call is the whole run.
static volatile int sink;

__attribute__((noinline)) void leaf(void) { sink++; }

__attribute__((noinline)) void eval(int count) {
  for (int i = 0; i < count; i++) eval(0);
  leaf();
}

int main(void) {
  eval(300000);
  return 0;
}
