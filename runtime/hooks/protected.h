// The way into the protected part of the runtime; see thread.h.
#pragma once

#include "runtime/stream/thread.h"

namespace ticktree::runtime {

// Starts the process and the thread if need be, and has the thread catch up with pauses and forks.
// Does nothing for an ignored thread, or in a process that is off or on standby.
void run_protected(HookShape shape, void (*work)(Thread&, const void*), const void* context);

template <typename Work>
void protect(HookShape shape, const Work& work) {
  run_protected(
      shape,
      [](Thread& thread, const void* context) { (*static_cast<const Work*>(context))(thread); },
      &work);
}

template <typename Work>
void protect(const Work& work) {
  protect(HookShape::kArguments, work);
}

}  // namespace ticktree::runtime
