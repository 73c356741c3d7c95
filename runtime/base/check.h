// Assertions of the checked build (-DTICKTREE_CHECKED=ON). A failure ends the host, so the runtime
// that users install has none.
#pragma once

#include "runtime/os/os.h"

#define TICKTREE_QUOTED(text) #text
#define TICKTREE_PLACE(line) __FILE__ ":" TICKTREE_QUOTED(line)

#ifdef TICKTREE_CHECKED
#define TICKTREE_CHECK(claim)                 \
  ((claim) ? void()                           \
           : ::ticktree::runtime::fail_check( \
                 "ticktree: " TICKTREE_PLACE(__LINE__) ": check failed: " #claim "\n"))
#else
#define TICKTREE_CHECK(claim) static_cast<void>(sizeof(!(claim)))
#endif

namespace ticktree::runtime {

inline void fail_check(const char* message) {
  os::warn(message);
  arch::trap();
}

}  // namespace ticktree::runtime
