// What the interposers of waits have in common.
#pragma once

#include <dlfcn.h>

#include "runtime/features/foreign/foreign.h"
#include "trace/format/events.h"

// The definition that ours hides, looked up on first use.
#define TICKTREE_NEXT(name) TICKTREE_NEXT_OF_TYPE(decltype(&name), #name, nullptr)
#define TICKTREE_NEXT_OF_TYPE(Type, name, version)                                \
  ([] {                                                                           \
    static void* known;                                                           \
    return reinterpret_cast<Type>(::ticktree::waits::next(known, name, version)); \
  }())

namespace ticktree::waits {

using runtime::Foreign;

inline void* next(void*& known, const char* name, const char* version) {
  void* found = arch::load(known);
  if (found) [[likely]]
    return found;
  if (version) found = dlvsym(RTLD_NEXT, name, version);
  if (!found) found = dlsym(RTLD_NEXT, name);
  arch::store(known, found);
  return found;
}

constexpr Foreign wait_node(const char* name) { return {name, format::SiteKind::kWait}; }

// Runs `work` as a call of `node`. It has to be inlined into the function that the program called.
template <typename Work>
TICKTREE_ALWAYS_INLINE auto timed(const Foreign& node, const Work& work) {
  runtime::ticktree_enter_foreign_(node, __builtin_return_address(0));
  const auto result = work();
  runtime::ticktree_leave_foreign_(node);
  asm volatile("");  // No tail call.
  return result;
}

}  // namespace ticktree::waits
