#include "runtime/features/heap/pages.h"
#include "runtime/os/linux/auxiliary_vector.h"

#include <time.h>

#include "runtime/os/linux/mapping.h"

namespace ticktree::heap {

using os::system_call;

size_t page_bytes() { return os::auxiliary_value(AT_PAGESZ); }

void* map_pages(size_t bytes) {
  constexpr size_t kHugePageBytes = 2U << 20;
  void* const pages = os::map_unlocked(0, bytes, os::kPrivatePages);
  // Large tables are read at random, and small pages would cost a TLB miss each time.
  if (pages && bytes > 2 * kHugePageBytes) system_call(SYS_madvise, pages, bytes, MADV_HUGEPAGE);
  return pages;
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
