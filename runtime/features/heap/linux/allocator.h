// The allocator that the program would have used without us, and what surrounds each call to it.
#pragma once

#include <errno.h>
#include <pthread.h>
#include <sys/types.h>

#include "runtime/features/heap/bridge.h"
#include "runtime/features/heap/live_blocks.h"
#include "runtime/features/heap/pages.h"
#include "runtime/os/os.h"
#include "trace/format/events.h"

namespace ticktree::heap {

struct Allocator {
  void* (*malloc)(size_t);
  void* (*calloc)(size_t, size_t);
  void* (*realloc)(void*, size_t);
  void (*free)(void*);
  void* (*memalign)(size_t, size_t);
  void* (*aligned_alloc)(size_t, size_t);
  int (*posix_memalign)(void**, size_t, size_t);
  void* (*valloc)(size_t);
  void* (*pvalloc)(size_t);
  size_t (*usable_size)(void*);  // May be null.
  Range module;
  bool is_glibc;

  // The rest of what the leak scan interposes.
  void* (*mmap)(void*, size_t, int, int, int, off_t);
  int (*munmap)(void*, size_t);
  void* (*mremap)(void*, size_t, size_t, int, ...);
  int (*pthread_create)(pthread_t*, const pthread_attr_t*, void* (*)(void*), void*);
  const uint32_t* thread_id_field;  // See thread_stacks.cpp. May be null.

  bool is_ready;
  bool is_followed;
  bool is_obstructed;  // It was to be followed, but the program has a malloc of its own.
  bool keeps_blocks;   // For the leak scan.
  bool serves_new;     // operator new is the standard one, so malloc can stand in for it.
};

enum class Inside : uint8_t {
  kProgram,
  kAllocator,  // What it calls in turn is part of the same allocation.
  kLibrary,    // The loader, on our behalf.
};

extern TICKTREE_HIDDEN Allocator next;
extern TICKTREE_HIDDEN TICKTREE_THREAD_LOCAL Inside inside;

class InLibrary {
 public:
  InLibrary() { inside = Inside::kLibrary; }
  ~InLibrary() {
    inside = before_;
    errno = errno_;
  }

 private:
  Inside before_ = inside;
  int errno_ = errno;
};

void prepare();

// For what we allocate ourselves, some of it before `next` is known. Zeroed, and never reused.
void* allocate_own(size_t size);
bool is_own(const void* block);
size_t own_size(const void* block);

// The definition that ours hides, even in a C++ library that a plugin brought.
void* next_operator(const char* symbol);

TICKTREE_ALWAYS_INLINE bool is_following() {
  if (!arch::load(next.is_ready) && inside == Inside::kProgram) [[unlikely]]
    prepare();
  return next.is_followed && inside == Inside::kProgram;
}

template <typename Call>
TICKTREE_ALWAYS_INLINE auto call_allocator(const Call& call) {
  struct Leave {
    ~Leave() { inside = Inside::kProgram; }
  } const leave;
  inside = Inside::kAllocator;
  return call();
}

// `kept` bytes at its start have contents. The rest may hold stale pointers, which hide leaks.
void keep_for_scan(void* block, size_t size, size_t kept);

// Recorded after the real call, and a free before it: another thread may be given the address.
template <typename Call>
TICKTREE_ALWAYS_INLINE void* allocate(const arch::Registers& at, size_t size, size_t alignment,
                                      size_t kept, const Call& call) {
  if (!is_following()) return call();
  void* const block = call_allocator(call);
  if (!block) return nullptr;
  runtime::ticktree_note_allocation_(at, reinterpret_cast<uintptr_t>(block), size, alignment);
  if (next.keeps_blocks) keep_for_scan(block, size, kept);
  return block;
}

// Returns the block's size, if that is being kept.
TICKTREE_ALWAYS_INLINE size_t note_free(const arch::Registers& at, const void* block) {
  const auto address = reinterpret_cast<uintptr_t>(block);
  const size_t size = next.keeps_blocks ? forget(address) : 0;
  runtime::ticktree_note_block_(at, format::kFree, address, 0);
  return size;
}

TICKTREE_ALWAYS_INLINE void release(const arch::Registers& at, void* block) {
  if (!block || is_own(block)) return;
  if (!is_following()) return next.free ? next.free(block) : void();
  note_free(at, block);
  call_allocator([block] { next.free(block); });
}

}  // namespace ticktree::heap
