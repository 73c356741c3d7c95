// Keeps blocks in a thread_local, in its own mapping and in globals, and loses two.
#include <sys/mman.h>

#include <cstdio>
#include <cstdlib>

thread_local void* scratch;
void** handles;  // A table in a mapping of the program's own.
void* buffers[8];

__attribute__((noinline)) void keep_per_thread() { scratch = std::malloc(4000); }
__attribute__((noinline)) void keep_in_table(int i) { handles[i] = std::malloc(100); }
__attribute__((noinline)) void keep_buffer(int i) { buffers[i] = std::malloc(8 << 20); }

__attribute__((noinline)) void lose(int size) {
  void* volatile block = std::malloc(size);
  block = nullptr;
  static_cast<void>(block);
}

int main() {
  lose(3000);
  lose(5 << 20);
  keep_per_thread();
  for (int i = 0; i < 4; ++i) keep_buffer(i);
  handles = static_cast<void**>(mmap(nullptr, 64 << 20, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  for (int i = 4; i < 8; ++i) keep_buffer(i);
  for (int i = 0; i < 100; ++i) keep_in_table(i);
  std::puts("ok");
}
