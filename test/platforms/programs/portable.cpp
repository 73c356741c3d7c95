// What every compiler has to get right, in C++ that they all take: calls, exceptions, threads, and
// a region in a loop.
#include <ticktree.h>

#include <cstdio>
#include <thread>

#ifdef _MSC_VER
#define KEEP __declspec(noinline)
#else
#define KEEP __attribute__((noinline))
#endif

static volatile int sink;

KEEP void leaf() { sink = 1; }
KEEP void after() { sink = 2; }

KEEP void fail(int number) {
  if (number % 2) throw number;
  sink = 3;
}

KEEP void work() {
  for (int i = 0; i < 100; ++i) {
    try {
      TICKTREE_REGION("Round");
      leaf();
      fail(i);
    } catch (int) {
      sink = 4;
    }
    after();
  }
  sink = 5;
}

int main() {
  std::thread other(work);
  work();
  other.join();
  std::puts("ok");
}
