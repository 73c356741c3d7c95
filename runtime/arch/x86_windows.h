// x86 and x86-64 on Windows, without inline assembly, which MSVC lacks; see arch.h.
#pragma once

#include <intrin.h>

#include "runtime/arch/compiler.h"

extern "C" {
void ticktree_save_vectors(void* area, bool has_xsave);
void ticktree_restore_vectors(const void* area, bool has_xsave);
}

namespace ticktree::arch {

constexpr size_t kPageBytes = 4096;

TICKTREE_ALWAYS_INLINE uint64_t read_counter() { return __rdtsc(); }

TICKTREE_ALWAYS_INLINE void await_loads() { _mm_lfence(); }

inline bool counter_is_invariant() {
  int words[4] = {};
  __cpuid(words, static_cast<int>(0x80000007));
  return words[3] & 1 << 8;
}

// Windows has no handlers that cut into a thread, so this need not be one instruction.
template <typename T>
TICKTREE_ALWAYS_INLINE bool swap_if(T& place, T from, T to) {
  if (place != from) return false;
  store(place, to);
  return true;
}

inline void copy_bytes(void* to, const void* from, size_t size) {
  __movsb(static_cast<unsigned char*>(to), static_cast<const unsigned char*>(from), size);
}

inline void zero_bytes(void* to, size_t size) { __stosb(static_cast<unsigned char*>(to), 0, size); }

inline uintptr_t strip_signature(uintptr_t address) { return address; }

// The stubs save the xmm registers, but __vectorcall passes arguments in their upper halves too.
class VectorState {
 public:
  VectorState() {
    zero_bytes(area_ + 512, 64);
    ticktree_save_vectors(area_, has_xsave());
  }
  VectorState(const VectorState&) = delete;
  VectorState& operator=(const VectorState&) = delete;
  ~VectorState() { ticktree_restore_vectors(area_, has_xsave()); }

 private:
  static bool has_xsave() {
    static int known;  // cpuid traps in a virtual machine, so ask once.
    if (!load(known)) {
      int words[4] = {};
      __cpuid(words, 1);
      store(known, words[2] & 1 << 27 ? 1 : -1);
    }
    return load(known) > 0;
  }

  alignas(64) unsigned char area_[2688];
};

}  // namespace ticktree::arch
