#include "runtime/features/crash/windows.h"

#include <windows.h>

#include "runtime/stream/threads.h"

namespace ticktree::os {
namespace {

// It uses next to no stack, since the fault may be an overflow.
LONG WINAPI on_exception(EXCEPTION_POINTERS* exception) {
  const runtime::Thread& thread = *runtime::this_thread;
  const bool is_fault = exception->ExceptionRecord->ExceptionCode >> 28 == 0xC;
  if (is_fault && thread.segment.payload && !thread.is_calibrating) {
    forget_faults();
    thread.ring->header.aborted = 1;
    arch::store(thread.ring->header.limit, 0);  // Sends its next event the protected way.
  }
  return EXCEPTION_CONTINUE_SEARCH;
}

}  // namespace

void watch_faults() { AddVectoredExceptionHandler(1, on_exception); }

void forget_faults() {
  for (const runtime::Thread* thread = runtime::first_thread(); thread; thread = thread->next) {
    if (thread->segment.payload) thread->ring->header.aborted = 0;
  }
}

}  // namespace ticktree::os
