// `leaf` is called from a body that is inlined into `main`.
static volatile int sink;

__attribute__((noinline)) void leaf(void) { sink++; }

__attribute__((always_inline)) static inline void relay(void) { leaf(); }

int main(void) {
  relay();
  return 0;
}
