// Two methods whose long names differ only in their classes. The last call of `get` has both.
#include <unistd.h>

struct InternalKeyComparatorOfTheDatabase {
  [[gnu::noinline]] static void Compare() { usleep(100000); }
};

struct BytewiseComparatorImplementation {
  [[gnu::noinline]] static void Compare() { usleep(150000); }
};

[[gnu::noinline]] void get(bool compares) {
  if (!compares) return;
  InternalKeyComparatorOfTheDatabase::Compare();
  BytewiseComparatorImplementation::Compare();
}

int main(int argc, char**) {
  for (int call = 0; call < 10; ++call) get(call == 8 + argc);
}
