// The malloc family.
#include "runtime/features/heap/linux/allocator.h"
#include "runtime/features/heap/pages.h"

namespace ticktree::heap {
namespace {

TICKTREE_ALWAYS_INLINE void* allocate_plainly(const arch::Registers& at, size_t size) {
  if (inside == Inside::kLibrary) [[unlikely]] {
    if (void* const own = allocate_own(size); own || !next.malloc) return own;
  }
  return allocate(at, size, 0, 0, [size] { return next.malloc(size); });
}

TICKTREE_ALWAYS_INLINE void* reallocate(const arch::Registers& at, void* old, size_t size) {
  if (is_own(old) || (!old && inside == Inside::kLibrary)) [[unlikely]] {
    void* const block = allocate_plainly(at, size);
    if (block && old) arch::copy_bytes(block, old, size < own_size(old) ? size : own_size(old));
    return block;
  }
  if (!is_following()) return next.realloc(old, size);
  const Move move(next.keeps_blocks ? reinterpret_cast<uintptr_t>(old) : 0);
  const size_t old_size = old ? note_free(at, old) : 0;
  // A program may use all of a block's usable size. Of one that we never saw, all has to be kept.
  const size_t kept = !old ? 0 : old_size && next.usable_size ? next.usable_size(old) : size;
  void* const block = allocate(at, size, 0, kept, [=] { return next.realloc(old, size); });
  if (block || !old || !size) return block;
  runtime::ticktree_note_block_(at, format::kKeep, reinterpret_cast<uintptr_t>(old), 0);
  if (next.keeps_blocks) remember(reinterpret_cast<uintptr_t>(old), old_size);
  return nullptr;
}

void* refuse() {
  errno = ENOMEM;
  return nullptr;
}

}  // namespace

TICKTREE_EXPORT void* malloc(size_t size) {
  return allocate_plainly(TICKTREE_CALLER_REGISTERS(), size);
}

TICKTREE_EXPORT void* calloc(size_t count, size_t size) {
  size_t total = 0;
  if (__builtin_mul_overflow(count, size, &total)) return refuse();
  if (inside == Inside::kLibrary) [[unlikely]] {
    if (void* const own = allocate_own(total); own || !next.calloc) return own;
  }
  return allocate(TICKTREE_CALLER_REGISTERS(), total, 0, total,
                  [=] { return next.calloc(count, size); });
}

TICKTREE_EXPORT void* realloc(void* block, size_t size) {
  return reallocate(TICKTREE_CALLER_REGISTERS(), block, size);
}

TICKTREE_EXPORT void* reallocarray(void* block, size_t count, size_t size) {
  size_t total = 0;
  if (__builtin_mul_overflow(count, size, &total)) return refuse();
  return reallocate(TICKTREE_CALLER_REGISTERS(), block, total);
}

TICKTREE_EXPORT void free(void* block) { release(TICKTREE_CALLER_REGISTERS(), block); }

TICKTREE_EXPORT void free_sized(void* block, size_t /*size*/) {
  release(TICKTREE_CALLER_REGISTERS(), block);
}

TICKTREE_EXPORT void free_aligned_sized(void* block, size_t /*alignment*/, size_t /*size*/) {
  release(TICKTREE_CALLER_REGISTERS(), block);
}

TICKTREE_EXPORT void* memalign(size_t alignment, size_t size) {
  return allocate(TICKTREE_CALLER_REGISTERS(), size, alignment, 0,
                  [=] { return next.memalign(alignment, size); });
}

TICKTREE_EXPORT void* aligned_alloc(size_t alignment, size_t size) {
  return allocate(TICKTREE_CALLER_REGISTERS(), size, alignment, 0,
                  [=] { return next.aligned_alloc(alignment, size); });
}

TICKTREE_EXPORT int posix_memalign(void** block, size_t alignment, size_t size) {
  int error = 0;
  allocate(TICKTREE_CALLER_REGISTERS(), size, alignment, 0, [&] {
    error = next.posix_memalign(block, alignment, size);
    return error ? nullptr : *block;
  });
  return error;
}

TICKTREE_EXPORT void* valloc(size_t size) {
  return allocate(TICKTREE_CALLER_REGISTERS(), size, page_bytes(), 0,
                  [=] { return next.valloc(size); });
}

TICKTREE_EXPORT void* pvalloc(size_t size) {
  const size_t pages = (size + page_bytes() - 1) & ~(page_bytes() - 1);
  return allocate(TICKTREE_CALLER_REGISTERS(), pages, page_bytes(), 0,
                  [=] { return next.pvalloc(size); });
}

}  // namespace ticktree::heap
