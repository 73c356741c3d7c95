// x86-64; see arch.h.
#pragma once

#include <cpuid.h>

#include "runtime/arch/compiler.h"

namespace ticktree::arch {

constexpr size_t kPageBytes = 4096;
constexpr unsigned kDwarfFp = 6;
constexpr unsigned kDwarfSp = 7;
constexpr bool kHasLinkRegister = false;

TICKTREE_ALWAYS_INLINE uint64_t read_counter() {
  uint64_t low;
  uint64_t high;
  asm volatile("rdtsc" : "=a"(low), "=d"(high));
  return high << 32 | low;
}

TICKTREE_ALWAYS_INLINE void await_loads() { asm volatile("lfence" : : : "memory"); }

inline uintptr_t thread_pointer() {
  uintptr_t pointer;
  asm("mov %%fs:0, %0" : "=r"(pointer));
  return pointer;
}

inline bool counter_is_invariant() {
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  return __get_cpuid(0x80000007, &eax, &ebx, &ecx, &edx) && (edx & 1U << 8);
}

// One instruction, so a signal comes before it or after. Without `lock` it costs a few cycles.
template <typename T>
TICKTREE_ALWAYS_INLINE bool swap_if(T& place, T from, T to) {
  bool swapped;
  asm volatile("cmpxchg %3, %1" : "+a"(from), "+m"(place), "=@ccz"(swapped) : "r"(to) : "memory");
  return swapped;
}

inline void copy_bytes(void* to, const void* from, size_t size) {
  asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

inline void zero_bytes(void* to, size_t size) {
  asm volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(0) : "memory");
}

inline uintptr_t strip_signature(uintptr_t address) { return address; }

// Some hooks run while arguments are in vector registers, and libc's routines clear those.
class VectorState {
 public:
  VectorState() {
    if (has_xsave()) {
      for (size_t i = 0; i < 8; ++i) *opaque(&area_[kHeader + i]) = 0;
      asm volatile("xsave64 %0" : "+m"(area_) : "a"(kComponents), "d"(0));
    } else {
      asm volatile("fxsave64 %0" : "=m"(area_));
    }
    const uint32_t no_traps = 0x1F80;
    asm volatile("ldmxcsr %0" : : "m"(no_traps) : "memory");
  }
  VectorState(const VectorState&) = delete;
  VectorState& operator=(const VectorState&) = delete;
  ~VectorState() {
    if (has_xsave()) {
      asm volatile("xrstor64 %0" : : "m"(area_), "a"(kComponents), "d"(0) : "memory");
    } else {
      asm volatile("fxrstor64 %0" : : "m"(area_) : "memory");
    }
  }

 private:
  static constexpr uint32_t kComponents = 0xE6;  // SSE, AVX and AVX-512. Nothing here uses x87.
  static constexpr size_t kHeader = 512 / 8;

  static bool has_xsave() {
    static int known;  // cpuid traps in a virtual machine, so ask once.
    if (!load(known)) {
      unsigned eax = 0;
      unsigned ebx = 0;
      unsigned ecx = 0;
      unsigned edx = 0;
      __cpuid(1, eax, ebx, ecx, edx);
      store(known, ecx & bit_OSXSAVE ? 1 : -1);
    }
    return load(known) > 0;
  }

  alignas(64) uint64_t area_[2688 / 8];
};

}  // namespace ticktree::arch
