// random_calls SEED STEPS: two threads make random calls, regions and values, and leave them by
// returns, exceptions and longjmp. Prints "caller callee count" for what really happened.
#include <ticktree.h>

#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <thread>

#define NOINLINE __attribute__((noinline))
#define UNSEEN __attribute__((no_instrument_function, always_inline)) inline

constexpr int kFunctions = 6;
constexpr int kRegion = kFunctions;
constexpr int kTop = kFunctions + 1;
const char* const kNames[] = {"f0", "f1", "f2", "f3", "f4", "f5", "Game:Step", "walk"};

struct Walk {
  unsigned seed;
  long steps;
  std::jmp_buf* target;
  long edges[kTop + 1][kTop + 1];
};

using Function = void (*)(Walk&, int);
extern const Function kTable[kFunctions];

UNSEEN unsigned next(Walk& walk) { return (walk.seed = walk.seed * 1664525U + 1013904223U) >> 12; }

UNSEEN void call(Walk& walk, int caller, int depth) {
  const unsigned callee = next(walk) % kFunctions;
  ++walk.edges[caller][callee];
  --walk.steps;
  kTable[callee](walk, depth + 1);
}

UNSEEN void body(Walk& walk, int self, int depth) {
  while (walk.steps > 0 && static_cast<int>(next(walk) % 12) > depth) {
    const unsigned choice = next(walk) % 40;
    if (choice == 0 && !walk.target) throw depth;
    if (choice == 1 && walk.target) std::longjmp(*walk.target, 1);
    if (choice == 2) TICKTREE_VALUE("depth", depth);
    if (choice < 10 && !walk.target) {  // No longjmp may skip the region's destructor.
      ++walk.edges[self][kRegion];
      TICKTREE_REGION("Game:Step");
      call(walk, kRegion, depth);
    } else {
      call(walk, self, depth);
    }
  }
}

NOINLINE void f0(Walk& walk, int depth) { body(walk, 0, depth); }
NOINLINE void f1(Walk& walk, int depth) {
  volatile char large[3000];
  large[depth] = 1;
  body(walk, large[depth], depth);
}
NOINLINE void f2(Walk& walk, int depth) {
  auto* varying = static_cast<volatile char*>(__builtin_alloca(16 + next(walk) % 500));
  varying[0] = 2;
  body(walk, varying[0], depth);
}
NOINLINE void f3(Walk& walk, int depth) {
  try {
    body(walk, 3, depth);
  } catch (int) {
    call(walk, 3, depth);
  }
}
NOINLINE void f4(Walk& walk, int depth) {
  std::jmp_buf here;
  std::jmp_buf* const outer = walk.target;
  walk.target = &here;
  if (setjmp(here) == 0) body(walk, 4, depth);
  walk.target = outer;
  if (depth < 6) call(walk, 4, depth);
}
NOINLINE void f5(Walk& walk, int depth) { body(walk, 5, depth + 1); }

const Function kTable[kFunctions] = {f0, f1, f2, f3, f4, f5};

NOINLINE void walk(Walk* state) {
  while (state->steps > 0) {
    try {
      call(*state, kTop, 0);
    } catch (int) {
      TICKTREE_MARKER("caught");
    }
  }
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  static Walk walks[2];
  for (int i = 0; i < 2; ++i)
    walks[i] = {static_cast<unsigned>(2 * std::atoi(argv[1]) + i), std::atol(argv[2]), nullptr, {}};
  std::thread other(walk, &walks[1]);
  walk(&walks[0]);
  other.join();
  for (int caller = 0; caller <= kTop; ++caller) {
    for (int callee = 0; callee < kTop; ++callee)
      std::printf("%s %s %ld\n", kNames[caller], kNames[callee],
                  walks[0].edges[caller][callee] + walks[1].edges[caller][callee]);
  }
}
