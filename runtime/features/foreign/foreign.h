// Calls of code that was not rebuilt, and waits. A wrapper with a real frame and an unwind table
// stands in for the function, so exceptions, longjmp and cancellation are repaired as usual.
// This is also what the core exports for the libraries that hold such wrappers.
#pragma once

#include "runtime/sites/foreign.h"
#include "trace/format/diagnostics.h"
#include "trace/format/event_types.h"

namespace ticktree::runtime {

// Both are called from the wrapper's own frame, and not as its last act.
TICKTREE_EXPORT void ticktree_enter_foreign_(const Foreign& foreign, void* call_site);
TICKTREE_EXPORT void ticktree_leave_foreign_(const Foreign& foreign);

TICKTREE_EXPORT void ticktree_note_wait_(format::Code code, const format::Fields& fields);
TICKTREE_EXPORT uint32_t ticktree_site_of_path_(const char* path);
// A module has been loaded, perhaps where another was: what is known of its callers is stale.
TICKTREE_EXPORT void ticktree_note_module_();
TICKTREE_EXPORT uint64_t ticktree_ticks_();  // 0 until recording starts.
TICKTREE_EXPORT void ticktree_note_property_(const char* name, const char* value);

// Records a WaitsFor, Released or FileAccess of trace/format/event_types.h.
template <typename Typed>
void note_wait(const Typed& event) {
  ticktree_note_wait_(Typed::kCode, event.encode());
}

}  // namespace ticktree::runtime
