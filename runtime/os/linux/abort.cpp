// Notes which thread aborts the process, without installing a signal handler. Only in the shared
// library, where libc's own functions can still be reached.
#include <dlfcn.h>

#include "runtime/os/os.h"

namespace {

using Abort = void (*)();
using AssertFail = void (*)(const char*, const char*, unsigned, const char*);

Abort next_abort;
AssertFail next_assert_fail;

// Ahead of time: a program that aborts may hold the loader's lock, or have a broken heap.
__attribute__((constructor(101))) void find_next() {
  next_abort = reinterpret_cast<Abort>(dlsym(RTLD_NEXT, "abort"));
  next_assert_fail = reinterpret_cast<AssertFail>(dlsym(RTLD_NEXT, "__assert_fail"));
}

}  // namespace

// Neither is a default version, so programs still link against libc's.
TICKTREE_EXPORT void ticktree_abort() {
  ticktree::runtime::on_abort();
  if (!next_abort) find_next();
  next_abort();
}
asm(".symver ticktree_abort,abort@" TICKTREE_GLIBC_VERSION);

TICKTREE_EXPORT void ticktree_assert_fail(const char* claim, const char* file, unsigned line,
                                          const char* function) {
  ticktree::runtime::on_abort();
  if (!next_assert_fail) find_next();
  next_assert_fail(claim, file, line, function);
}
asm(".symver ticktree_assert_fail,__assert_fail@" TICKTREE_GLIBC_VERSION);
