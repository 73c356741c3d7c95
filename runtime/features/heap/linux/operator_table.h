// Every replaceable operator new and delete: its symbol, parameters and arguments, and for a new
// its alignment. They go by their symbols, since this library knows nothing of the C++ one.
#pragma once

// clang-format off
#define TICKTREE_OPERATORS(NEW, DELETE) \
  NEW(_Znwm, (size_t size), (size), 0) \
  NEW(_ZnwmRKSt9nothrow_t, (size_t size, Nothrow tag), (size, tag), 0) \
  NEW(_ZnwmSt11align_val_t, (size_t size, size_t align), (size, align), align) \
  NEW(_ZnwmSt11align_val_tRKSt9nothrow_t, (size_t size, size_t align, Nothrow tag), (size, align, tag), align) \
  NEW(_Znam, (size_t size), (size), 0) \
  NEW(_ZnamRKSt9nothrow_t, (size_t size, Nothrow tag), (size, tag), 0) \
  NEW(_ZnamSt11align_val_t, (size_t size, size_t align), (size, align), align) \
  NEW(_ZnamSt11align_val_tRKSt9nothrow_t, (size_t size, size_t align, Nothrow tag), (size, align, tag), align) \
  DELETE(_ZdlPv, (void* block), (block)) \
  DELETE(_ZdlPvm, (void* block, size_t size), (block, size)) \
  DELETE(_ZdlPvRKSt9nothrow_t, (void* block, Nothrow tag), (block, tag)) \
  DELETE(_ZdlPvSt11align_val_t, (void* block, size_t align), (block, align)) \
  DELETE(_ZdlPvmSt11align_val_t, (void* block, size_t size, size_t align), (block, size, align)) \
  DELETE(_ZdlPvSt11align_val_tRKSt9nothrow_t, (void* block, size_t align, Nothrow tag), (block, align, tag)) \
  DELETE(_ZdaPv, (void* block), (block)) \
  DELETE(_ZdaPvm, (void* block, size_t size), (block, size)) \
  DELETE(_ZdaPvRKSt9nothrow_t, (void* block, Nothrow tag), (block, tag)) \
  DELETE(_ZdaPvSt11align_val_t, (void* block, size_t align), (block, align)) \
  DELETE(_ZdaPvmSt11align_val_t, (void* block, size_t size, size_t align), (block, size, align)) \
  DELETE(_ZdaPvSt11align_val_tRKSt9nothrow_t, (void* block, size_t align, Nothrow tag), (block, align, tag))
// clang-format on

namespace ticktree::heap {

#define TICKTREE_SYMBOL_OF(symbol, ...) #symbol,
constexpr const char* kOperatorSymbols[] = {
    TICKTREE_OPERATORS(TICKTREE_SYMBOL_OF, TICKTREE_SYMBOL_OF)};
#undef TICKTREE_SYMBOL_OF

}  // namespace ticktree::heap
