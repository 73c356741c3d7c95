// System calls without libc, whose wrappers set errno, are cancellation points, and may have been
// replaced by the host or a sanitizer. Failure is a negative errno.
#pragma once

#include <fcntl.h>
#include <sys/syscall.h>

#include "runtime/arch/compiler.h"

namespace ticktree::os {

constexpr int kWipeOnFork = 18;  // MADV_WIPEONFORK, which older headers lack.

inline long raw_call(long number, long a = 0, long b = 0, long c = 0, long d = 0, long e = 0,
                     long f = 0) {
#if defined(__x86_64__)
  register long r10 asm("r10") = d;
  register long r8 asm("r8") = e;
  register long r9 asm("r9") = f;
  asm volatile("syscall"
               : "+a"(number)
               : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
               : "rcx", "r11", "memory");
  return number;
#elif defined(__aarch64__)
  register long x8 asm("x8") = number;
  register long x0 asm("x0") = a;
  register long x1 asm("x1") = b;
  register long x2 asm("x2") = c;
  register long x3 asm("x3") = d;
  register long x4 asm("x4") = e;
  register long x5 asm("x5") = f;
  asm volatile("svc #0"
               : "+r"(x0)
               : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
               : "memory");
  return x0;
#endif
}

template <typename... Arguments>
long system_call(long number, Arguments... arguments) {
  return raw_call(number, (long)arguments...);  // Pointers and integers alike.
}

inline long open_file(const char* path, int flags) {
  return system_call(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666);
}

// Reads a small file, such as one under /proc.
inline size_t read_small_file(const char* path, char* text, size_t capacity) {
  const long file = open_file(path, O_RDONLY);
  if (file < 0) return 0;
  const long size = system_call(SYS_read, file, text, capacity);
  system_call(SYS_close, file);
  return size > 0 ? static_cast<size_t>(size) : 0;
}

}  // namespace ticktree::os
