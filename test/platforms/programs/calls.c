static volatile int sink;

__attribute__((noinline)) static void leaf(int value) { sink = value; }

int main(void) {
  for (int i = 0; i < 1000000; ++i) leaf(i);
  return 0;
}
