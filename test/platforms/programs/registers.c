/* Sends random registers and flags through the hooks, on their quick and slow paths. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

struct State {
  uint64_t general[7];
  uint64_t flags;
  uint64_t vectors[sizeof(void*) == 8 ? 12 : 16];
};

enum { kArithmeticFlags = 0x8D5 };

void leaf(void);
void framed(void);
void call_with(const struct State* before, struct State* after, void (*function)(void));

int main(void) {
  uint64_t random = 1;
  for (int i = 0; i < 100000; ++i) {
    uint64_t words[sizeof(struct State) / 8];
    for (size_t j = 0; j < sizeof words / 8; ++j)
      words[j] = (random = random * 6364136223846793005U + 1442695040888963407U) ^ random >> 32;
    struct State before;
    struct State after;
    memcpy(&before, words, sizeof before);
    before.flags &= kArithmeticFlags;
    call_with(&before, &after, i % 2 ? leaf : framed);
    after.flags &= kArithmeticFlags;
    if (memcmp(&before, &after, sizeof before) != 0) return printf("changed in call %d\n", i);
  }
  puts("intact");
  return 0;
}
