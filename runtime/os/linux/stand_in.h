// Defines `ticktree_libc_NAME`, which the loader picks in place of libc's NAME. It is not a default
// version, so programs still link against libc's.
#pragma once

#include <dlfcn.h>

#include "runtime/arch/compiler.h"

namespace ticktree::os {

// Finds what the program would have called without us.
template <typename Function>
void find_in_libc(Function& function, const char* name) {
  arch::store(function, reinterpret_cast<Function>(dlsym(RTLD_NEXT, name)));
}

}  // namespace ticktree::os

#define TICKTREE_STAND_IN(name)                                             \
  asm(".symver ticktree_libc_" #name "," #name "@" TICKTREE_GLIBC_VERSION); \
  TICKTREE_EXPORT
