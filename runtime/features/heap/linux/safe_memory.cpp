#include "runtime/features/heap/linux/safe_memory.h"

#include <errno.h>

#include "runtime/os/linux/syscall.h"

namespace ticktree::heap {

using os::system_call;

bool is_readable(uintptr_t address) {
  // The kernel reads the set before it rejects the request.
  return system_call(SYS_rt_sigprocmask, -1, address, nullptr, sizeof(uint64_t)) != -EFAULT;
}

SafeMemory::SafeMemory(bool others_are_still)
    : page_(page_bytes()),
      copy_(page_),
      readable_(kRememberedPages),
      page_map_(os::open_file("/proc/thread-self/pagemap", O_RDONLY)) {
  if (others_are_still) return;
  // The file is closed to a process that has changed its user, and some kernels refuse the read.
  memory_file_ = os::open_file("/proc/thread-self/mem", O_RDONLY);
  if (system_call(SYS_pread64, memory_file_, copy_.get(), 1, this) != 1) {
    system_call(SYS_close, memory_file_);
    memory_file_ = -1;
  }
}

SafeMemory::~SafeMemory() {
  system_call(SYS_close, page_map_);
  system_call(SYS_close, memory_file_);
}

const void* SafeMemory::at(uintptr_t address) {
  const uintptr_t page = address & ~(page_ - 1);
  const uintptr_t number = page >> __builtin_ctzl(page_);
  uintptr_t& known = readable_[number % kRememberedPages];
  if (!page) return nullptr;
  if (known != number) {
    if (!is_readable(page)) return nullptr;
    known = number;
  }
  if (memory_file_ < 0) return reinterpret_cast<const void*>(address);
  if (copied_page_ != number) {
    const long size = system_call(SYS_pread64, memory_file_, copy_.get(), page_, page);
    copied_page_ = size == static_cast<long>(page_) ? number : 0;
  }
  return copied_page_ ? copy_.get() + (address - page) : nullptr;
}

uintptr_t SafeMemory::word_at(uintptr_t address) {
  const void* const word = address % sizeof address ? nullptr : at(address);
  return word ? *static_cast<const uintptr_t*>(word) : 0;
}

bool SafeMemory::was_touched(uintptr_t address) {
  constexpr uint64_t kPresentOrSwapped = uint64_t{3} << 62;
  const uintptr_t number = address / page_;
  if (number - first_in_batch_ >= kBatch) {
    first_in_batch_ = number;
    if (system_call(SYS_pread64, page_map_, batch_, sizeof batch_, number * sizeof *batch_) !=
        sizeof batch_) {
      for (uint64_t& entry : batch_) entry = kPresentOrSwapped;
    }
  }
  return batch_[number - first_in_batch_] & kPresentOrSwapped;
}

}  // namespace ticktree::heap
