// The one way in which the runtime's libraries map memory.
#pragma once

#include <errno.h>
#include <sys/mman.h>

#include "runtime/os/linux/syscall.h"

namespace ticktree::os {

constexpr int kPrivatePages = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

// Writable memory, near `hint` if that is free; null on failure. After mlockall(MCL_FUTURE) every
// new mapping is locked, and counts against a limit that the host has planned to use itself. These
// are not.
inline void* map_unlocked(uintptr_t hint, size_t size, int flags, long file = -1,
                          uint64_t offset = 0) {
  const auto map = [=](size_t bytes) {
    return system_call(SYS_mmap, hint, bytes, PROT_READ | PROT_WRITE, flags, file, offset);
  };
  long block = map(size);
  if (block == -EAGAIN) {
    // Too large for the limit. A mapping that has been unlocked may grow to any size.
    const long seed = map(1);
    if (seed < 0) return nullptr;
    system_call(SYS_munlock, seed, 1);
    block = system_call(SYS_mremap, seed, 1, size, MREMAP_MAYMOVE);
    if (block < 0) system_call(SYS_munmap, seed, 1);
  } else if (block >= 0 && system_call(SYS_madvise, block, 1, MADV_DONTNEED) == -EINVAL) {
    // Only locked pages refuse that advice. Asking first keeps munlock from hosts that forbid it.
    system_call(SYS_munlock, block, size);
  }
  return block < 0 ? nullptr : reinterpret_cast<void*>(block);
}

}  // namespace ticktree::os
