// What the heap library does as it is loaded, and as the process ends.
#include "runtime/features/heap/linux/allocator.h"
#include "runtime/features/heap/linux/deep_binding.h"
#include "runtime/features/heap/linux/leak_scan.h"
#include "runtime/features/heap/linux/libunwind.h"
#include "runtime/features/heap/linux/proc_files.h"

extern "C" int __cxa_atexit(void (*)(void*), void*, void*);  // NOLINT(bugprone-reserved-identifier)

namespace ticktree::heap {
namespace {

void at_exit(void* /*unused*/) {
  // Before the scan, whose tables would count.
  runtime::ticktree_note_resident_size_();
  if (const uint64_t bytes = most_private_bytes())
    runtime::ticktree_note_most_private_bytes_(bytes);
  if (next.keeps_blocks) {
    const int saved_errno = errno;
    scan_for_leaks(TICKTREE_CALLER_REGISTERS());
    errno = saved_errno;
  }
}

__attribute__((constructor)) void load() {
  if (!is_following()) {
    if (next.is_obstructed) runtime::ticktree_note_trouble_(format::Diagnostic::kHeapNotFollowed);
    return;
  }
  const InLibrary scope;
  if (next.is_glibc) redirect_libc_symbols();
  load_libunwind();
  // With no module of its own, and registered before the loader's, it runs after all destructors.
  __cxa_atexit(at_exit, nullptr, nullptr);
  runtime::ticktree_note_resident_size_();
}

}  // namespace
}  // namespace ticktree::heap
