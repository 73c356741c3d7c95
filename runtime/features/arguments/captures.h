// Finds what the plan says of a hook or an import, and reads those values; see
// trace/format/captures.h.
#pragma once

#include "runtime/base/memo.h"
#include "runtime/features/arguments/host_memory.h"
#include "runtime/sites/foreign.h"
#include "trace/format/captures.h"

// The hooks' assembly reads these two: whether the plan has any captures, and for which hooks.
extern "C" TICKTREE_HIDDEN uint8_t ticktree_has_captures;
extern "C" TICKTREE_HIDDEN uint8_t ticktree_hook_filter[ticktree::format::kHookFilterSize];

namespace ticktree::runtime {

struct Capture {
  const format::Reading* readings;  // Null if nothing is wanted here.
  uint32_t count;
  uint32_t layout;
};

// The program's, by format::Register.
struct SavedRegisters {
  uint64_t values[format::kRegisterCount];
};

// After each `load_plan`. Protected.
void load_captures();

// By a hook's return address. An import's are by its Foreign's address, and one more for its exit.
extern TICKTREE_HIDDEN Memo<Capture> known_captures;

// These go protected.
Capture learn_hook_capture(uintptr_t pc, bool is_exit, uintptr_t caller, HookShape shape);
Capture learn_import_capture(const Foreign& foreign, bool is_exit, uintptr_t caller);

// Fills the payload, and finishes it.
void read_values(const Capture& capture, const SavedRegisters& registers, HostMemory& memory,
                 format::PayloadWriter& out);

}  // namespace ticktree::runtime
