// What differs between processors. Each one's header defines, in ticktree::arch:
//
//   read_counter()                  the cycle counter, unordered
//   await_loads()                   holds the next read_counter() back until earlier loads are done
//   counter_is_invariant()          whether it runs at one rate in every power state
//   swap_if(place, from, to)        compare-and-swap, atomic against this thread's signal handlers
//   copy_bytes, zero_bytes          without libc
//   VectorState                     keeps the vector and float state for a scope
//   kPageBytes                      the largest page size
//   kDwarfSp, kDwarfFp              register numbers in unwind tables
//   kHasLinkRegister                whether a call leaves its return address in a register
//   strip_signature(address)        a saved return address, as a plain one
#pragma once

#include "runtime/arch/compiler.h"

#if defined(_WIN32) && \
    (defined(_M_X64) || defined(_M_IX86) || defined(__x86_64__) || defined(__i386__))
#include "runtime/arch/x86_windows.h"
#elif defined(__x86_64__)
#include "runtime/arch/x86_64.h"
#elif defined(__aarch64__) && defined(__linux__)
#include "runtime/arch/aarch64.h"
#else
#error "Ticktree's runtime does not support this processor."
#endif

// gcc's __fentry__ and __return__.
#if defined(__x86_64__) && defined(__linux__)
#define TICKTREE_HAS_FENTRY
#endif

namespace ticktree::arch {

// Fills two words that must be zero, the first one last. Like `swap_if`.
TICKTREE_ALWAYS_INLINE bool fill_pair(uint32_t* words, uint32_t first, uint32_t second) {
#if defined(__x86_64__)  // Needs no alignment.
  return swap_if(*reinterpret_cast<uint64_t*>(words), uint64_t{0}, uint64_t{second} << 32 | first);
#else
  return swap_if(words[1], 0U, second) && swap_if(words[0], 0U, first);
#endif
}

// Atomic against this thread's signal handlers.
TICKTREE_ALWAYS_INLINE void increment(uint64_t& counter) {
#if defined(__x86_64__)
  asm volatile("incq %0" : "+m"(counter));
#else
  fetch_add(counter, 1);
#endif
}

}  // namespace ticktree::arch

#ifdef TICKTREE_OWN_STRING_FUNCTIONS
// A compiler may call these two to copy or clear any struct, whatever its options, and the host may
// have replaced or instrumented libc's. Each file of the runtime has its own under their names.
__attribute__((used)) static void* own_memcpy(void*, const void*, size_t) asm("memcpy");
__attribute__((used)) static void* own_memset(void*, int, size_t) asm("memset");

static void* own_memcpy(void* to, const void* from, size_t size) {
  ticktree::arch::copy_bytes(to, from, size);
  return to;
}

static void* own_memset(void* to, int byte, size_t size) {
  ticktree::arch::zero_bytes(to, size);
  for (char* at = static_cast<char*>(to); byte && size; --size)
    *ticktree::arch::opaque(at++) = static_cast<char>(byte);
  return to;
}
#endif

extern "C" {
// Calls `function(argument)` with the stack pointer at `top`. Unwinders stop there.
TICKTREE_HIDDEN void ticktree_call_on_stack(void* argument, void (*function)(void*), void* top);
}
