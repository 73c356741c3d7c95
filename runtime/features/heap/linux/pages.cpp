#include "runtime/features/heap/pages.h"

#include <sys/mman.h>
#include <time.h>

#include "runtime/os/linux/syscall.h"

namespace ticktree::heap {

using os::system_call;

void* map_pages(size_t bytes) {
  const long pages = system_call(SYS_mmap, 0, bytes, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return pages < 0 ? nullptr : reinterpret_cast<void*>(pages);
}

void unmap_pages(void* pages, size_t bytes) { system_call(SYS_munmap, pages, bytes); }

void* map_uninherited_pages(size_t bytes) {
  constexpr int kWipeOnFork = 18;
  void* const pages = map_pages(bytes);
  return pages && system_call(SYS_madvise, pages, bytes, kWipeOnFork) == 0 ? pages : nullptr;
}

void wait_a_little(unsigned attempt) {
  const timespec pause = {0, attempt < 220 ? 1000 : 200000};
  if (attempt >= 200) system_call(SYS_nanosleep, &pause, nullptr);
}

}  // namespace ticktree::heap
