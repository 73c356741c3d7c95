#define NOINLINE __attribute__((noinline))

static volatile int sink;

NOINLINE void child_leaf(void) { sink++; }

NOINLINE void child_work(void) {
  for (int i = 0; i < 10; i++) child_leaf();
}

int main(void) {
  child_work();
  return 0;
}
