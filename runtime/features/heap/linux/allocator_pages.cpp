#include "runtime/features/heap/linux/allocator_pages.h"

#include <sys/mman.h>

#include "runtime/features/heap/linux/allocator.h"
#include "runtime/os/linux/syscall.h"

namespace ticktree::heap {
namespace {

// One bit for each 4 KiB of 48-bit addresses, in leaves that are mapped as they are needed.
constexpr unsigned kUnitBits = 12;
constexpr unsigned kLeafBits = 21;
constexpr size_t kLeaves = size_t{1} << (48 - kUnitBits - kLeafBits);
constexpr size_t kUnitsPerLeaf = size_t{1} << kLeafBits;

uint64_t** leaves;

void mark(const void* start, size_t size, bool is_allocators) {
  uint64_t** const top = is_allocators ? map_once(leaves, kLeaves) : arch::load(leaves);
  const auto first = reinterpret_cast<uintptr_t>(start);
  const uintptr_t end =
      (first + size + page_bytes() - 1) / page_bytes() * page_bytes() >> kUnitBits;
  for (uintptr_t unit = first >> kUnitBits; top && unit < end && unit >> kLeafBits < kLeaves;) {
    uint64_t*& place = top[unit >> kLeafBits];
    uint64_t* const leaf = is_allocators ? map_once(place, kUnitsPerLeaf / 64) : arch::load(place);
    const uintptr_t next = (unit | (leaf ? 63 : kUnitsPerLeaf - 1)) + 1;
    if (leaf) {
      const uint64_t bits =
          ~uint64_t{0} << unit % 64 & ~uint64_t{0} >> (end < next ? next - end : 0);
      uint64_t& word = leaf[unit % kUnitsPerLeaf / 64];
      is_allocators ? __atomic_fetch_or(&word, bits, __ATOMIC_RELAXED)
                    : __atomic_fetch_and(&word, ~bits, __ATOMIC_RELAXED);
    }
    unit = next;
  }
}

// Its constructor and its background threads map memory too, outside any call of ours.
bool is_called_by_allocator(const void* return_address) {
  static_cast<void>(is_following());  // This may be the first call of all.
  return next.keeps_blocks && !next.is_glibc &&
         (inside == Inside::kAllocator ||
          next.module.holds(reinterpret_cast<uintptr_t>(return_address)));
}

template <typename... Arguments>
long call_kernel(long number, Arguments... arguments) {
  const long result = os::system_call(number, arguments...);
  if (result >= 0) return result;
  errno = static_cast<int>(-result);
  return -1;
}

}  // namespace

bool was_mapped_by_allocator(uintptr_t address) {
  const uintptr_t unit = address >> kUnitBits;
  const uint64_t* const leaf =
      leaves && unit >> kLeafBits < kLeaves ? leaves[unit >> kLeafBits] : nullptr;
  return leaf && (leaf[unit % kUnitsPerLeaf / 64] >> unit % 64 & 1);
}

uintptr_t end_of_same_owner(uintptr_t start, uintptr_t limit) {
  if (!leaves) return limit;
  const bool is_allocators = was_mapped_by_allocator(start);
  uintptr_t unit = start >> kUnitBits;
  while (unit << kUnitBits < limit && was_mapped_by_allocator(unit << kUnitBits) == is_allocators) {
    const bool has_leaf = unit >> kLeafBits < kLeaves && leaves[unit >> kLeafBits];
    unit = (unit | (has_leaf ? 0 : kUnitsPerLeaf - 1)) + 1;
  }
  return unit << kUnitBits;
}

// An arena starts on a boundary with glibc's heap_info: its owner, a link, its size and its extent.
Range glibc_arena_around(uintptr_t address, SafeMemory& memory) {
  const uintptr_t start = address & ~(kArenaAlignment - 1);
  const auto* const header = static_cast<const uintptr_t*>(memory.at(start));
  const bool is_arena = header && header[0] && header[0] % kArenaAlignment < page_bytes() &&
                        header[2] && header[2] <= header[3] && header[3] % page_bytes() == 0 &&
                        header[3] <= kArenaAlignment;
  return is_arena ? Range{start, start + header[3]} : Range{};
}

// These three go by other names here, since libc's header declares them with other attributes.
TICKTREE_EXPORT void* ticktree_mmap(void*, size_t, int, int, int, off_t) asm("mmap");
TICKTREE_EXPORT int ticktree_munmap(void*, size_t) asm("munmap");
TICKTREE_EXPORT void* ticktree_mremap(void*, size_t, size_t, int, void*) asm("mremap");
TICKTREE_EXPORT void* ticktree_mmap64(void*, size_t, int, int, int, off_t) asm("mmap64")
    __attribute__((alias("mmap")));

void* ticktree_mmap(void* hint, size_t size, int protection, int flags, int file, off_t offset) {
  const bool is_allocators = is_called_by_allocator(TICKTREE_RETURN_ADDRESS());
  void* const block = next.mmap ? next.mmap(hint, size, protection, flags, file, offset)
                                : reinterpret_cast<void*>(call_kernel(
                                      SYS_mmap, hint, size, protection, flags, file, offset));
  if (block != MAP_FAILED) mark(block, size, is_allocators);
  return block;
}

// The marks go first, since another thread may be given the pages at once.
int ticktree_munmap(void* block, size_t size) {
  mark(block, size, false);
  return next.munmap ? next.munmap(block, size)
                     : static_cast<int>(call_kernel(SYS_munmap, block, size));
}

void* ticktree_mremap(void* block, size_t size, size_t new_size, int flags, void* wanted) {
  const bool is_allocators = was_mapped_by_allocator(reinterpret_cast<uintptr_t>(block));
  if (!(flags & MREMAP_FIXED)) wanted = nullptr;  // The argument is then left out.
  mark(block, size, false);
  void* const moved =
      next.mremap
          ? next.mremap(block, size, new_size, flags, wanted)
          : reinterpret_cast<void*>(call_kernel(SYS_mremap, block, size, new_size, flags, wanted));
  moved == MAP_FAILED ? mark(block, size, is_allocators) : mark(moved, new_size, is_allocators);
  return moved;
}

}  // namespace ticktree::heap
