static volatile int sink;

__attribute__((noinline)) void child_work(void) { sink++; }

int main(void) {
  for (int i = 0; i < 10; i++) child_work();
  return 0;
}
