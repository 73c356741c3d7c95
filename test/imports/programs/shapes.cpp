// With -DLIBRARY a C++ library, and without it a program that checks that library's results.
#include <pthread.h>
#include <unistd.h>

#include <string>

namespace geo {

#ifdef __AVX__
using Lanes = long __attribute__((vector_size(32)));
#else
using Lanes = int __attribute__((vector_size(16)));
#endif

struct Page {
  char bytes[4096];  // The most that may be passed on the stack.
};

struct Box {
  std::string name() const;  // Its symbol has an ABI tag.
  int operator()(int side) const;
};

// The ninth goes on the stack, aligned.
Lanes blend(Lanes a, Lanes b, Lanes c, Lanes d, Lanes e, Lanes f, Lanes g, Lanes h, Lanes i);
int ends(Page page);
int area(int side);
int area(int width, int height);
template <typename T>
T twice(T value);  // Its symbol has a return type.

#ifdef LIBRARY
Lanes blend(Lanes a, Lanes b, Lanes c, Lanes d, Lanes e, Lanes f, Lanes g, Lanes h, Lanes i) {
  return a + b + c + d + e + f + g + h + i;
}
int ends(Page page) { return page.bytes[0] + page.bytes[4095]; }
int area(int side) { return side * side; }
int area(int width, int height) { return width * height; }
std::string Box::name() const { return "box"; }
int Box::operator()(int side) const { return side; }
template <typename T>
T twice(T value) {
  return 2 * value;
}
template int twice(int);
#endif

}  // namespace geo

#ifndef LIBRARY
volatile bool is_clean;
char* volatile block;

__attribute__((noinline)) void clean_up() { is_clean = true; }

void* idle(void*) {
  struct Guard {
    __attribute__((always_inline)) ~Guard() { clean_up(); }
  } guard;
  for (;;) pause();
}

int main() {
  const geo::Lanes v = {1, 2, 3, 4};
  const geo::Lanes sum = geo::blend(v, v, v, v, v, v, v, v, v * 10);
  static geo::Page page = {{1}};
  page.bytes[4095] = 41;
  block = new char[8];
  pthread_t thread;
  pthread_create(&thread, nullptr, idle, nullptr);
  pthread_cancel(thread);
  pthread_join(thread, nullptr);
  const geo::Box box;
  return !(sum[0] == 18 && sum[3] == 72 && geo::ends(page) == 42 && geo::twice(4) == 8 &&
           geo::area(3) == 9 && geo::area(2, 3) == 6 && box.name() == "box" && box(5) == 5 &&
           is_clean);
}
#endif
