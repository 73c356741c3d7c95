// Linux's side of host_memory.h.
#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/uio.h>

#include "runtime/base/containers.h"
#include "runtime/features/arguments/host_memory.h"
#include "runtime/os/linux/stand_in.h"
#include "runtime/os/linux/syscall.h"

// NOLINTBEGIN(bugprone-reserved-identifier): glibc's. Where it lacks them, their addresses are
// null.
extern "C" __attribute__((weak, visibility("default"))) char __libc_single_threaded;
extern "C" __attribute__((weak, visibility("default"))) void* __curbrk;
// NOLINTEND(bugprone-reserved-identifier)

namespace ticktree::runtime {
namespace {

uintptr_t heap_start;  // Of the heap that brk moves the end of; 0 if unknown.

// If so, nothing can be unmapped between a check and a read.
bool is_only_thread() { return &__libc_single_threaded && __libc_single_threaded; }

uintptr_t read_heap_start() {
  constexpr int kFieldsAfterName = 45;
  char text[1024];
  const size_t size = os::read_small_file("/proc/self/stat", text, sizeof text);
  size_t at = size;
  while (at && text[at - 1] != ')') --at;
  for (int spaces = 0; at < size && spaces < kFieldsAfterName; ++at) spaces += text[at] == ' ';
  uintptr_t address = 0;
  for (; at < size && text[at] >= '0' && text[at] <= '9'; ++at)
    address = address * 10 + static_cast<uintptr_t>(text[at] - '0');
  return address;
}

void add_stable_range(AddressRange range) {
  StableMemory& known = stable_memory;
  for (uint32_t i = 0; i < known.count; ++i) {
    if (known.ranges[i].start <= range.start && known.ranges[i].end >= range.end) return;
    if (known.ranges[i].start <= range.start && known.ranges[i].end >= range.start)
      return arch::store(known.ranges[i].end, range.end);
  }
  if (known.count == StableMemory::kMostRanges) return;
  known.ranges[known.count] = range;
  arch::store(known.count, known.count + 1);
}

}  // namespace

void learn_stable_memory(uintptr_t code) {
  constexpr uintptr_t kPageMask = 4095;
  os::LoadedModule module;
  if (!stable_memory.is_watched || !os::find_module(code, module) || !module.is_permanent) return;
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(module.start & ~kPageMask);
  if (!os::is_readable(module.start & ~kPageMask) || header.e_ident[EI_MAG0] != ELFMAG0 ||
      header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr) > kPageMask)
    return;
  const Lock lock(gate.rules_lock);
  if (!heap_start && &__curbrk) arch::store(heap_start, read_heap_start());
  const auto* const segments =
      reinterpret_cast<const Elf64_Phdr*>((module.start & ~kPageMask) + header.e_phoff);
  for (const Elf64_Phdr* segment = segments; segment != segments + header.e_phnum; ++segment) {
    const uintptr_t start = module.bias + segment->p_vaddr;
    if (segment->p_type == PT_LOAD && (segment->p_flags & PF_R))
      add_stable_range({start & ~kPageMask, (start + segment->p_memsz + kPageMask) & ~kPageMask});
  }
}

size_t stable_heap_bytes(uintptr_t address) {
  const uintptr_t start = arch::load(heap_start);
  if (!start || address < start || !is_only_thread()) return 0;
  const auto end = reinterpret_cast<uintptr_t>(__curbrk);
  return address < end ? end - address : 0;
}

const uint8_t* fetch_through_system(uintptr_t address, size_t size, uint8_t* copy) {
  // Only the kernel's copy is safe from another thread's munmap. A seccomp filter may answer that
  // call by killing the program.
  if (!is_only_thread() && os::system_call(SYS_prctl, PR_GET_SECCOMP) == 0) {
    const iovec to = {copy, size};
    const iovec from = {reinterpret_cast<void*>(address), size};
    const long copied =
        os::system_call(SYS_process_vm_readv, os::system_call(SYS_gettid), &to, 1, &from, 1, 0);
    if (copied == static_cast<long>(size)) return copy;
    if (copied >= 0 || copied == -EFAULT) return nullptr;
  }
  return os::is_readable(address & ~uintptr_t{7}) ? reinterpret_cast<const uint8_t*>(address)
                                                  : nullptr;
}

}  // namespace ticktree::runtime

// A program may put a guard page in its stack, its heap or a static array. As in features/crash,
// the stand-in is no default version, so programs still link against libc's function.
#ifdef TICKTREE_GLIBC_VERSION
asm(".symver ticktree_libc_mprotect, mprotect@" TICKTREE_GLIBC_VERSION);

namespace ticktree::runtime {
namespace {

decltype(&mprotect) next_mprotect;

void note_closed(AddressRange range) {
  AddressRange& all = stable_memory.closed;
  for (uintptr_t seen = 0; (seen = arch::load(all.start)) > range.start;)
    arch::compare_exchange(all.start, seen, range.start);
  for (uintptr_t seen = 0; (seen = arch::load(all.end)) < range.end;)
    arch::compare_exchange(all.end, seen, range.end);
}

}  // namespace

TICKTREE_EXPORT int ticktree_libc_mprotect(void* address, size_t size, int rights) {
  const auto start = reinterpret_cast<uintptr_t>(address);
  if (!(rights & PROT_READ))
    note_closed({start, ((start + size - 1) | (arch::kPageBytes - 1)) + 1});
  // An allocator may come here before our constructor, and dlsym may allocate.
  if (const auto next = arch::load(next_mprotect)) return next(address, size, rights);
  const long result = os::system_call(SYS_mprotect, address, size, rights);
  if (result != 0) errno = static_cast<int>(-result);
  return result == 0 ? 0 : -1;
}

namespace {

__attribute__((constructor(102))) void watch_mprotect() {
  os::find_in_libc(next_mprotect, "mprotect");
  // In a plugin, or behind a sanitizer, the program's calls need not come to us.
  stable_memory.is_watched = dlvsym(RTLD_DEFAULT, "mprotect", TICKTREE_GLIBC_VERSION) ==
                             reinterpret_cast<void*>(ticktree_libc_mprotect);
}

}  // namespace
}  // namespace ticktree::runtime
#endif
