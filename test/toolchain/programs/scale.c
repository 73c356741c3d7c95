__attribute__((noinline)) int scale(int value) {
  asm volatile("");
  return 3 * value;
}
