// 64-bit Arm; see arch.h.
#pragma once

#include "runtime/arch/compiler.h"

#ifdef __clang__
#error "clang's __builtin_dwarf_cfa is not the CFA on aarch64. Build Ticktree's runtime with gcc."
#endif

namespace ticktree::arch {

constexpr size_t kPageBytes = 65536;
constexpr unsigned kDwarfFp = 29;
constexpr unsigned kDwarfSp = 31;
constexpr bool kHasLinkRegister = true;

// With no barrier two reads may pass each other. The runtime never lets a thread's time go back.
TICKTREE_ALWAYS_INLINE uint64_t read_counter() {
  uint64_t ticks;
  asm volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
}

TICKTREE_ALWAYS_INLINE void await_loads() { asm volatile("dsb ishld\n\tisb" : : : "memory"); }

inline bool counter_is_invariant() { return true; }

// A release, so that a thread that copies the ring finds an event's fields before its first word.
template <typename T>
TICKTREE_ALWAYS_INLINE bool swap_if(T& place, T from, T to) {
  asm volatile("" : : : "memory");
  const bool swapped =
      __atomic_compare_exchange_n(&place, &from, to, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED);
  asm volatile("" : : : "memory");
  return swapped;
}

inline void copy_bytes(void* to, const void* from, size_t size) {
  auto* out = static_cast<char*>(to);
  const auto* in = static_cast<const char*>(from);
  for (; size >= 16; size -= 16, out += 16, in += 16) __builtin_memcpy(opaque(out), in, 16);
  while (size--) *opaque(out++) = *in++;
}

inline void zero_bytes(void* to, size_t size) {
  auto* out = static_cast<char*>(to);
  for (; size >= 16; size -= 16, out += 16) __builtin_memset(opaque(out), 0, 16);
  while (size--) *opaque(out++) = 0;
}

inline uintptr_t strip_signature(uintptr_t address) {
  register uintptr_t link asm("x30") = address;
  asm("hint #7" : "+r"(link));  // xpaclri, which older processors pass over.
  return link;
}

// Every hook is an ordinary call here, so only the float modes and flags need keeping.
class VectorState {
 public:
  VectorState() {
    asm volatile("mrs %0, fpcr; mrs %1, fpsr; msr fpcr, xzr"
                 : "=r"(modes_), "=r"(flags_)
                 :
                 : "memory");
  }
  VectorState(const VectorState&) = delete;
  VectorState& operator=(const VectorState&) = delete;
  ~VectorState() {
    asm volatile("msr fpcr, %0; msr fpsr, %1" : : "r"(modes_), "r"(flags_) : "memory");
  }

 private:
  uint64_t modes_;
  uint64_t flags_;
};

}  // namespace ticktree::arch
