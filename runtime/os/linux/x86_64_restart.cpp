// Restartable sequences. Only libc's registration is used: a thread can have just one, and a host
// that has turned libc's off wants its own.
#include "runtime/os/os.h"

// From glibc 2.35. The size is 0 if the kernel has refused, or the user has turned them off.
// NOLINTBEGIN(bugprone-reserved-identifier)
TICKTREE_EXPORT __attribute__((weak)) const ptrdiff_t __rseq_offset;
TICKTREE_EXPORT __attribute__((weak)) const unsigned __rseq_size;
// NOLINTEND(bugprone-reserved-identifier)

namespace ticktree::os {
namespace {

// The start of struct rseq.
struct Registration {
  uint32_t first_cpu;
  int32_t cpu;  // Negative while the thread is not registered.
  uint64_t sequence;
};

}  // namespace

int32_t restart_offset() {
  if (!&__rseq_size || !__rseq_size) return 0;
  const auto* const own =
      reinterpret_cast<const Registration*>(arch::thread_pointer() + __rseq_offset);
  if (arch::load(own->cpu) < 0) return 0;
  return static_cast<int32_t>(__rseq_offset + ptrdiff_t{offsetof(Registration, sequence)});
}

}  // namespace ticktree::os
