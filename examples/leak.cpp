// Ten leaked blocks, before and after the fix.
//
//   ticktree cc g++ -O2 -g leak.cpp -o leak
//   ticktree run --leaks ./leak && ticktree leaks          10,240 bytes in 10 blocks lost.
//   ticktree run --leaks ./leak fixed && ticktree leaks    No leaks: nothing was lost.
#include <cstdio>
#include <memory>

void greet(int number) {
  char* const text = new char[1024];
  std::snprintf(text, 1024, "hello %d", number);
  std::puts(text);
}

void greet_fixed(int number) {
  const std::unique_ptr<char[]> text(new char[1024]);
  std::snprintf(text.get(), 1024, "hello %d", number);
  std::puts(text.get());
}

int main(int argc, char** /*argv*/) {
  for (int i = 0; i < 10; ++i) argc > 1 ? greet_fixed(i) : greet(i);
}
