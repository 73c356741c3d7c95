// Calls of code that was not rebuilt, and waits. A wrapper with a real frame and an unwind table
// stands in for the function, so exceptions, longjmp and cancellation are repaired as usual.
// This is also what the core exports for the libraries that hold such wrappers.
#pragma once

#include "runtime/arch/arch.h"
#include "trace/format/diagnostics.h"
#include "trace/format/journal.h"

namespace ticktree::runtime {

// Its address is the function's identity, so it is never moved or reused.
struct Foreign {
  const char* name;
  format::SiteKind kind;
  uintptr_t home;    // Any address in the module that it belongs to, or 0.
  uintptr_t target;  // What an import's trampoline calls.
};

// Tells a Foreign's address from a function's, in Call::function. No program's code lies there.
constexpr uintptr_t kForeignBit = uintptr_t{1} << (sizeof(uintptr_t) * 8 - 1);

inline const Foreign* foreign_of(uintptr_t function) {
  return sizeof function == 8 && (function & kForeignBit)
             ? reinterpret_cast<const Foreign*>(function & ~kForeignBit)
             : nullptr;
}

// Both are called from the wrapper's own frame, and not as its last act.
TICKTREE_EXPORT void ticktree_enter_foreign_(const Foreign& foreign, void* call_site);
TICKTREE_EXPORT void ticktree_leave_foreign_(const Foreign& foreign);

// `code` is kWaitsFor, kReleased or kFileUse of trace/format/events.h.
TICKTREE_EXPORT void ticktree_note_wait_(uint32_t code, uint32_t site, uint64_t first,
                                         uint64_t second);
TICKTREE_EXPORT uint32_t ticktree_site_of_path_(const char* path);
TICKTREE_EXPORT uint64_t ticktree_ticks_();  // 0 until recording starts.
TICKTREE_EXPORT void ticktree_note_property_(const char* name, const char* value);

}  // namespace ticktree::runtime
