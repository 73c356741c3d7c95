#include "runtime/features/heap/linux/thread_stacks.h"

#include <dlfcn.h>
#include <pthread.h>

#include "runtime/features/heap/linux/allocator.h"
#include "runtime/os/linux/syscall.h"

namespace ticktree::heap {
namespace {

constexpr unsigned kTableBits = 16;
constexpr size_t kTableSize = size_t{1} << kTableBits;
constexpr size_t kMostProbes = 64;
constexpr uintptr_t kWord = sizeof(uintptr_t);
// Every field that is looked for lies this near to the start of glibc's struct pthread.
constexpr uintptr_t kDescriptorBytes = 1792;
// Above the descriptor lies padding, and on aarch64 the thread's variables too.
constexpr uintptr_t kMostAboveDescriptor = 1U << 20;

uintptr_t* descriptors;  // A set. One whose stack has been unmapped stays, and is passed over.
size_t descriptor_count;

void add_descriptor(uintptr_t descriptor) {
  uintptr_t* const table = map_once(descriptors, kTableSize);
  const size_t home = descriptor * 0x9E3779B97F4A7C15 >> (64 - kTableBits);
  for (size_t probe = 0; table && probe < kMostProbes; ++probe) {
    uintptr_t& entry = table[(home + probe) % kTableSize];
    if (arch::compare_exchange(entry, uintptr_t{0}, descriptor))
      arch::fetch_add(descriptor_count, 1);
    if (arch::load(entry) == descriptor) return;
  }
}

// The layout is private to glibc, which describes this field to debuggers as {bits, count, offset}.
// Before version 2.34 it exported nothing, and no thread is then taken for ended.
bool has_ended(uintptr_t descriptor, SafeMemory& memory) {
  const void* const id =
      next.thread_id_field ? memory.at(descriptor + next.thread_id_field[2]) : nullptr;
  if (!id) return false;
  const int32_t thread = *static_cast<const int32_t*>(id);
  return thread <= 0 ||
         os::system_call(SYS_tgkill, os::system_call(SYS_getpid), thread, 0) == -ESRCH;
}

// The descriptor has its mapping's start and size side by side, and lies at the end of that
// mapping. Memory that has since been put to another use does not show such a pair.
uintptr_t start_of_stack(uintptr_t descriptor, SafeMemory& memory) {
  for (uintptr_t at = descriptor; at < descriptor + kDescriptorBytes; at += kWord) {
    const uintptr_t start = memory.word_at(at);
    const uintptr_t size = memory.word_at(at + kWord);
    if (start && start < descriptor && start % page_bytes() == 0 && size > descriptor - start &&
        size - (descriptor - start) < kMostAboveDescriptor)
      return start;
  }
  return 0;
}

// Every stack that glibc still has is on one of its doubly linked lists, in use or kept for reuse.
bool is_linked(uintptr_t descriptor, SafeMemory& memory) {
  for (uintptr_t at = descriptor; at < descriptor + kDescriptorBytes; at += kWord) {
    if (memory.word_at(memory.word_at(at) + kWord) == at) return true;
  }
  return false;
}

}  // namespace

size_t thread_stack_limit() { return arch::load(descriptor_count); }

size_t find_thread_stacks(ThreadStack* stacks, size_t capacity, SafeMemory& memory) {
  size_t count = 0;
  for (size_t i = 0; descriptors && i < kTableSize && count < capacity; ++i) {
    const uintptr_t descriptor = arch::load(descriptors[i]);
    const uintptr_t start = descriptor ? start_of_stack(descriptor, memory) : 0;
    if (start && is_linked(descriptor, memory))
      stacks[count++] = {{start, descriptor}, has_ended(descriptor, memory)};
  }
  return count;
}

TICKTREE_EXPORT int ticktree_pthread_create(pthread_t*, const pthread_attr_t*, void* (*)(void*),
                                            void*) asm("pthread_create");

int ticktree_pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                            void* (*start)(void*), void* argument) {
  static_cast<void>(is_following());  // This may be the first call of all.
  // A stack that the program supplied may hold its data before and after. With none, glibc gives
  // the size below address zero.
  void* lowest = nullptr;
  size_t size = 0;
  if (attributes) pthread_attr_getstack(attributes, &lowest, &size);
  const bool is_glibcs = !lowest || reinterpret_cast<uintptr_t>(lowest) + size == 0;
  const int error = next.pthread_create(thread, attributes, start, argument);
  // The new thread may have freed or changed `*thread` by now, so it is read with care.
  if (!error && is_glibcs && next.keeps_blocks && is_readable(reinterpret_cast<uintptr_t>(thread)))
    add_descriptor(*thread);
  return error;
}

}  // namespace ticktree::heap
