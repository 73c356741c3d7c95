// The compiler's attributes and atomics, under names of our own. The runtime avoids <atomic>: the
// linker could give it the host's instrumented copy of an inline function.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace ticktree::arch {

struct Registers {
  uintptr_t pc;
  uintptr_t sp;
  uintptr_t fp;
};

}  // namespace ticktree::arch

// clang lays out Windows frames as MSVC does, and speaks its dialect too.
#if defined(_MSC_VER) || (defined(_WIN32) && defined(__clang__))
#define TICKTREE_MICROSOFT_DIALECT
#include "runtime/arch/compiler_microsoft.h"
#else

#define TICKTREE_ALWAYS_INLINE inline __attribute__((always_inline))
#define TICKTREE_NOINLINE __attribute__((noinline))
#ifdef _WIN32
#define TICKTREE_EXPORT extern "C"  // A .def file exports them.
#define TICKTREE_HIDDEN
#else
#define TICKTREE_EXPORT extern "C" __attribute__((visibility("default")))
#define TICKTREE_HIDDEN __attribute__((visibility("hidden")))
#endif
#define TICKTREE_RETURN_ADDRESS() __builtin_return_address(0)

// The caller's registers as they will be on return from the function that this is written in.
#define TICKTREE_CALLER_REGISTERS()                                                      \
  (::ticktree::arch::Registers{reinterpret_cast<uintptr_t>(__builtin_return_address(0)), \
                               reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa()),       \
                               *static_cast<const uintptr_t*>(__builtin_frame_address(0))})

// The same, read afresh, so that the first reading need not be kept in registers meanwhile.
#if defined(__x86_64__) && !defined(_WIN32)
#define TICKTREE_CALLER_REGISTERS_AGAIN() \
  ::ticktree::arch::registers_above(      \
      ::ticktree::arch::opaque(static_cast<const uintptr_t*>(__builtin_frame_address(0))))
#else
#define TICKTREE_CALLER_REGISTERS_AGAIN TICKTREE_CALLER_REGISTERS
#endif

namespace ticktree::arch {

// Those of the caller of a function that saved its frame pointer just below its return address.
TICKTREE_ALWAYS_INLINE Registers registers_above(const uintptr_t* frame) {
  return {frame[1], reinterpret_cast<uintptr_t>(frame + 2), frame[0]};
}

template <typename T>
TICKTREE_ALWAYS_INLINE T load(const T& from) {
  return __atomic_load_n(&from, __ATOMIC_ACQUIRE);
}

template <typename T, typename Value>
TICKTREE_ALWAYS_INLINE void store(T& to, Value value) {
  __atomic_store_n(&to, static_cast<T>(value), __ATOMIC_RELEASE);
}

// These four are also full fences.
template <typename T, typename Value>
inline T exchange(T& place, Value value) {
  return __atomic_exchange_n(&place, static_cast<T>(value), __ATOMIC_SEQ_CST);
}

template <typename T, typename Value>
inline T fetch_add(T& place, Value amount) {
  return __atomic_fetch_add(&place, static_cast<T>(amount), __ATOMIC_SEQ_CST);
}

template <typename T>
inline bool compare_exchange(T& place, T from, T to) {
  return __atomic_compare_exchange_n(&place, &from, to, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

[[noreturn]] inline void trap() { __builtin_trap(); }

inline void fence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

// Hides a pointer's origin, so that a loop over it does not become a call to memcpy or memset,
// which the host may have replaced.
template <typename T>
TICKTREE_ALWAYS_INLINE T* opaque(T* pointer) {
  asm("" : "+r"(pointer));
  return pointer;
}

}  // namespace ticktree::arch

#endif
