// The runtime's own memory, and the extent of the host's stacks.
#include "runtime/os/linux/memory.h"

#include <sys/resource.h>

#include "runtime/os/linux/auxiliary_vector.h"
#include "runtime/os/linux/mapping.h"
#include "runtime/os/os.h"

namespace ticktree::os {
namespace {

constexpr uintptr_t kSmallestPage = 4096;
// Between neighbourhoods, and from the area in which the kernel places the host's mappings.
constexpr uintptr_t kDistance = uintptr_t{64} << 30;
constexpr uintptr_t kLargestStack = uintptr_t{1} << 30;

uintptr_t taken[2];  // By Neighbourhood.
uintptr_t first_thread;
TICKTREE_THREAD_LOCAL uintptr_t own_stack_low;  // As far down as it has been probed.

uintptr_t this_descriptor() { return reinterpret_cast<uintptr_t>(__builtin_thread_pointer()); }

__attribute__((constructor(101))) void note_first_thread() {
  if (thread_id() == process_id()) first_thread = this_descriptor();
}

}  // namespace

uintptr_t next_address(Neighbourhood neighbourhood, size_t size) {
  const auto index = static_cast<size_t>(neighbourhood);
  const uintptr_t page = auxiliary_value(AT_PAGESZ);
  const uintptr_t hosts_area = auxiliary_value(AT_SYSINFO_EHDR);
  if (hosts_area < 4 * kDistance) return 0;
  return hosts_area - (index + 1) * kDistance +
         arch::fetch_add(taken[index], (size + page - 1) & ~(page - 1));
}

void* Memory::allocate(size_t bytes) { return map_unlocked(0, bytes, kPrivatePages); }

void* Memory::allocate_for_good(size_t bytes) {
  void* const block =
      map_unlocked(next_address(Neighbourhood::kPrivate, bytes), bytes, kPrivatePages);
  // Merged, these would be given huge pages, and most of each thread's are never touched.
  if (block) system_call(SYS_madvise, block, bytes, MADV_NOHUGEPAGE);
  return block;
}

void* allocate_shared(size_t bytes) { return map_unlocked(0, bytes, MAP_SHARED | MAP_ANONYMOUS); }

void Memory::release(void* block, size_t bytes) { system_call(SYS_munmap, block, bytes); }

bool is_on_own_stack(uintptr_t address) {
  if (!first_thread ? thread_id() == process_id() : this_descriptor() == first_thread) {
    // The kernel keeps the room beneath the first stack free. Probing there would make it grow.
    rlimit limit = {};
    system_call(SYS_prlimit64, 0, RLIMIT_STACK, nullptr, &limit);
    return auxiliary_value(AT_RANDOM) - address <
           (limit.rlim_cur < kLargestStack ? limit.rlim_cur : kLargestStack);
  }
  // Any other thread's descriptor lies at the top of its stack, and a guard page at the bottom.
  const uintptr_t top = this_descriptor() & ~(kSmallestPage - 1);
  if (this_descriptor() - address >= kLargestStack) return false;
  if (!own_stack_low) own_stack_low = top;
  while (own_stack_low > address && is_readable(own_stack_low - kSmallestPage))
    own_stack_low -= kSmallestPage;
  return address >= own_stack_low;
}

}  // namespace ticktree::os
