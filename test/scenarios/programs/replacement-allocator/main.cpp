#include <pthread.h>
#include <cstdio>
#include <cstdlib>
#include <new>

#define NOINLINE __attribute__((noinline))

extern "C" int arena_owns(const void* block);

NOINLINE void* operator new(std::size_t size) {
  if (void* block = std::malloc(size)) return block;
  throw std::bad_alloc();
}

void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t) noexcept { std::free(block); }

static void* volatile latest;

NOINLINE void make_buffer() { latest = std::malloc(100); }
NOINLINE void make_object() { latest = new int(1); }

NOINLINE void* worker(void*) {
  for (int i = 0; i < 50; i++) {
    make_buffer();
    make_object();
  }
  return nullptr;
}

int main() {
  pthread_t thread;
  if (pthread_create(&thread, nullptr, worker, nullptr) != 0) return 1;
  pthread_join(thread, nullptr);
  std::puts(arena_owns(latest) ? "ok" : "allocator bypassed");
}
