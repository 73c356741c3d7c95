// A bump allocator behind a non-recursive lock. Memory is never reused.
#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))

static char arena[64 << 20];
static size_t used;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

int arena_owns(const void* block) { return (uintptr_t)block - (uintptr_t)arena < sizeof arena; }

// The size of each block is stored just before it.
static NOINLINE void* carve(size_t alignment, size_t size) {
  uintptr_t base = (uintptr_t)arena;
  uintptr_t block = (base + used + sizeof size + alignment - 1) & -alignment;
  if (size > sizeof arena || block - base + size > sizeof arena) return NULL;
  used = block - base + size;
  ((size_t*)block)[-1] = size;
  return (void*)block;
}

NOINLINE void* aligned_alloc(size_t alignment, size_t size) {
  pthread_mutex_lock(&lock);
  void* block = carve(alignment < 16 ? 16 : alignment, size);
  pthread_mutex_unlock(&lock);
  return block;
}

NOINLINE void* malloc(size_t size) { return aligned_alloc(16, size); }
void* memalign(size_t alignment, size_t size) { return aligned_alloc(alignment, size); }
void free(void* block) { (void)block; }

int posix_memalign(void** block, size_t alignment, size_t size) {
  *block = aligned_alloc(alignment, size);
  return *block ? 0 : ENOMEM;
}

void* calloc(size_t count, size_t size) {
  size_t total;
  return __builtin_mul_overflow(count, size, &total) ? NULL : malloc(total);
}

void* realloc(void* old, size_t size) {
  void* block = malloc(size);
  if (block && old) {
    size_t old_size = ((size_t*)old)[-1];
    memcpy(block, old, old_size < size ? old_size : size);
  }
  return block;
}
