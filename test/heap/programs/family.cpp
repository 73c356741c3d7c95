// One call of everything that allocates, each in a function named after it.
#include <malloc.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <new>

#define CASE(name) __attribute__((noinline)) void with_##name()

struct alignas(256) Wide {
  char bytes[256];
};

void* volatile block;
volatile std::size_t too_much = SIZE_MAX / 2;
int handled;

void expect(bool holds) {
  if (!holds) std::abort();
}

void free_aligned(std::size_t alignment) {
  expect(reinterpret_cast<std::uintptr_t>(block) % alignment == 0);
  std::free(block);
}

CASE(malloc) { std::free(block = std::malloc(10)); }
CASE(calloc) { std::free(block = std::calloc(4, 5)); }
CASE(realloc) {
  block = std::malloc(10);
  std::free(block = std::realloc(block, 20));
}
CASE(reallocarray) { std::free(block = reallocarray(nullptr, 5, 8)); }
CASE(memalign) { block = memalign(64, 50), free_aligned(64); }
CASE(aligned_alloc) { block = std::aligned_alloc(64, 64), free_aligned(64); }
CASE(valloc) { block = valloc(70), free_aligned(4096); }
CASE(posix_memalign) {
  void* aligned = nullptr;
  expect(posix_memalign(&aligned, 128, 80) == 0);
  block = aligned, free_aligned(128);
}
CASE(new) { delete static_cast<long*>(block = new long); }
CASE(new_array) { delete[] static_cast<char*>(block = new char[90]); }
CASE(new_nothrow) { delete[] static_cast<char*>(block = new (std::nothrow) char[100]); }
CASE(new_aligned) {
  block = new Wide[2];
  expect(reinterpret_cast<std::uintptr_t>(block) % 256 == 0);
  delete[] static_cast<Wide*>(block);
}

CASE(failures) {
  static void* volatile kept;
  kept = std::malloc(110);
  errno = 0;
  expect(!(block = std::malloc(too_much)) && errno == ENOMEM);
  expect(!(block = std::realloc(kept, too_much)));
  expect(!(block = new (std::nothrow) char[too_much]));
}

CASE(exception) {
  std::set_new_handler([] { std::set_new_handler(nullptr), ++handled; });
  try {
    block = new char[too_much];
  } catch (const std::bad_alloc&) {
    ++handled;
  }
  expect(handled == 2);
}

int main() {
  with_exception(), with_failures();
  errno = EDOM;
  with_malloc(), with_calloc(), with_realloc(), with_reallocarray(), with_memalign();
  with_aligned_alloc(), with_valloc(), with_posix_memalign();
  with_new(), with_new_array(), with_new_nothrow(), with_new_aligned();
  expect(errno == EDOM);
  std::puts("ok");
}
