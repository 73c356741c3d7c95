// compiler.h for MSVC, and for clang on Windows. x86 and x86-64 only, where plain accesses are
// ordered.
#pragma once

#include <intrin.h>
#include <stddef.h>
#include <stdint.h>

#define TICKTREE_ALWAYS_INLINE __forceinline
#define TICKTREE_NOINLINE __declspec(noinline)
#define TICKTREE_EXPORT extern "C"  // A .def file exports them.
#define TICKTREE_HIDDEN
#define TICKTREE_RETURN_ADDRESS() _ReturnAddress()

#ifdef __MINGW32__
#undef TICKTREE_ALWAYS_INLINE  // Its headers make __forceinline `extern`.
#define TICKTREE_ALWAYS_INLINE inline __attribute__((always_inline))
extern "C" void* _AddressOfReturnAddress();
#endif

#define TICKTREE_CFA_() (reinterpret_cast<uintptr_t>(_AddressOfReturnAddress()) + sizeof(void*))
#define TICKTREE_CALLER_REGISTERS_AGAIN TICKTREE_CALLER_REGISTERS

#ifdef _WIN64
// No intrinsic gives the caller's rbp. It is still in the register, or where our own prologue
// saved it; `place` remembers which, for one function.
extern "C" uintptr_t ticktree_caller_fp(int32_t* place, uintptr_t cfa);

#define TICKTREE_CALLER_REGISTERS()                                                            \
  (::ticktree::arch::Registers{reinterpret_cast<uintptr_t>(_ReturnAddress()), TICKTREE_CFA_(), \
                               ticktree_caller_fp(                                             \
                                   [] {                                                        \
                                     static int32_t place;                                     \
                                     return &place;                                            \
                                   }(),                                                        \
                                   TICKTREE_CFA_())})
#else
// The runtime is built with frame pointers, so the caller's lies below the return address.
#define TICKTREE_CALLER_REGISTERS()                                                            \
  (::ticktree::arch::Registers{reinterpret_cast<uintptr_t>(_ReturnAddress()), TICKTREE_CFA_(), \
                               static_cast<const uintptr_t*>(_AddressOfReturnAddress())[-1]})
#endif

namespace ticktree::arch {

template <typename T>
TICKTREE_ALWAYS_INLINE T load(const T& from) {
  T value;
  if constexpr (sizeof(T) > sizeof(void*)) {
    value = static_cast<T>(__iso_volatile_load64(reinterpret_cast<const long long*>(&from)));
  } else {
    value = *static_cast<const volatile T*>(&from);
  }
  _ReadWriteBarrier();
  return value;
}

template <typename T, typename Value>
TICKTREE_ALWAYS_INLINE void store(T& to, Value value) {
  _ReadWriteBarrier();
  if constexpr (sizeof(T) > sizeof(void*)) {
    __iso_volatile_store64(reinterpret_cast<long long*>(&to), static_cast<long long>(value));
  } else {
    *static_cast<volatile T*>(&to) = static_cast<T>(value);
  }
}

// The C casts take pointers and integers alike.
template <typename T>
inline bool compare_exchange(T& place, T from, T to) {
  if constexpr (sizeof(T) == 8) {
    return _InterlockedCompareExchange64((volatile long long*)&place, (long long)to,
                                         (long long)from) == (long long)from;
  } else if constexpr (sizeof(T) == 4) {
    return _InterlockedCompareExchange((volatile long*)&place, (long)to, (long)from) == (long)from;
  } else {
    static_assert(sizeof(T) == 1);
    return _InterlockedCompareExchange8((volatile char*)&place, (char)to, (char)from) == (char)from;
  }
}

template <typename T, typename Value>
inline T exchange(T& place, Value value) {
  for (;;) {
    if (const T old = load(place); compare_exchange(place, old, static_cast<T>(value))) return old;
  }
}

template <typename T, typename Value>
inline T fetch_add(T& place, Value amount) {
  for (;;) {
    if (const T old = load(place); compare_exchange(place, old, static_cast<T>(old + amount)))
      return old;
  }
}

inline void trap() { __debugbreak(); }

inline void fence() { _mm_mfence(); }

// A DLL's calls to memcpy cannot be taken over by the host, so there is nothing to hide from.
// Passing through a volatile still keeps a call through the pointer from being inlined.
template <typename T>
TICKTREE_ALWAYS_INLINE T* opaque(T* pointer) {
  T* volatile hidden = pointer;
  return hidden;
}

}  // namespace ticktree::arch
