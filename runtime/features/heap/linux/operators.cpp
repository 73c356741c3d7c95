// operator new and delete. Going straight to malloc saves a frame to unwind, and sees allocators
// such as jemalloc whose operators bypass it. The real operator still gets every failure, for the
// new-handler and the exception, and every call if the program has replaced any of them.
#include "runtime/features/heap/linux/operator_table.h"

#include "runtime/features/heap/linux/allocator.h"

namespace ticktree::heap {
namespace {

using Nothrow = const void*;

TICKTREE_ALWAYS_INLINE void* try_new(const arch::Registers& at, size_t size, size_t alignment) {
  if (!is_following() || !next.serves_new) return nullptr;
  return allocate(at, size, alignment, 0, [=] {
    if (!alignment) return next.malloc(size ? size : 1);
    void* block = nullptr;
    const size_t boundary = alignment < sizeof block ? sizeof block : alignment;
    return next.posix_memalign(&block, boundary, size ? size : 1) == 0 ? block : nullptr;
  });
}

template <typename Function>
Function real(Function& known, const char* symbol) {
  if (!arch::load(known)) arch::store(known, reinterpret_cast<Function>(next_operator(symbol)));
  return known;
}

}  // namespace

#define TICKTREE_NEW(symbol, parameters, arguments, alignment)                             \
  TICKTREE_EXPORT void* symbol parameters {                                                \
    static decltype(&(symbol)) known;                                                      \
    if (void* block = try_new(TICKTREE_CALLER_REGISTERS(), size, alignment)) return block; \
    return real(known, #symbol) ? known arguments : nullptr;                               \
  }

#define TICKTREE_DELETE(symbol, parameters, arguments)                                        \
  TICKTREE_EXPORT void symbol parameters {                                                    \
    static decltype(&(symbol)) known;                                                         \
    if (!(is_following() && next.serves_new) && real(known, #symbol)) return known arguments; \
    release(TICKTREE_CALLER_REGISTERS(), block);                                              \
  }

// NOLINTNEXTLINE(bugprone-reserved-identifier): the ABI chose these names.
TICKTREE_OPERATORS(TICKTREE_NEW, TICKTREE_DELETE)

}  // namespace ticktree::heap
