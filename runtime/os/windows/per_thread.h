// Thread-local variables on Windows, declared `TICKTREE_THREAD_LOCAL os::PerThread<T> name`.
#pragma once

#include "runtime/arch/compiler.h"

#ifdef TICKTREE_MICROSOFT_DIALECT

#define TICKTREE_THREAD_LOCAL constinit thread_local

namespace ticktree::os {
template <typename T>
using PerThread = T;
}  // namespace ticktree::os

#else

// gcc emulates thread_local with a call that allocates. So the variable goes into the section that
// the loader copies for each thread, and finds its own copy there.
#define TICKTREE_THREAD_LOCAL constinit __attribute__((section(".tls$")))

extern "C" {
extern unsigned long _tls_index;
extern char* _tls_start;
}

namespace ticktree::os {

template <typename T>
class PerThread {
 public:
  constexpr PerThread(T first = {}) : first_(first) {}
  PerThread(const PerThread&) = delete;

  TICKTREE_ALWAYS_INLINE void operator=(T value) { own() = value; }
  TICKTREE_ALWAYS_INLINE operator T&() const { return own(); }
  TICKTREE_ALWAYS_INLINE T operator->() const { return own(); }

 private:
  TICKTREE_ALWAYS_INLINE T& own() const {
    const uintptr_t* blocks;
#ifdef _WIN64
    asm volatile("mov %%gs:0x58, %0" : "=r"(blocks));
#else
    asm volatile("mov %%fs:0x2C, %0" : "=r"(blocks));
#endif
    return *reinterpret_cast<T*>(blocks[_tls_index] + reinterpret_cast<uintptr_t>(&first_) -
                                 reinterpret_cast<uintptr_t>(&_tls_start));
  }

  T first_;
};

}  // namespace ticktree::os

#endif
