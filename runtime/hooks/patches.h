// Every change that has been made to the program's code, with what it takes to undo it. Protected,
// and under the sites lock.
#pragma once

#include "runtime/base/containers.h"
#include "runtime/hooks/code_edit.h"

namespace ticktree::runtime {

struct Patch {
  HookCall call;
  CodeEdit edit;
  uint8_t original[sizeof edit.bytes];
  uint32_t fingerprint;  // Of the module; 0 if it cannot be unloaded.
  uint32_t function;     // The first site of the function whose hook it was.
  uintptr_t code_start;  // Of the code around it.
  uintptr_t stub;        // What it now calls, or 0 if it is skipped.
  bool is_exit;

  // False once it has been undone, or its module unloaded.
  bool is_in_place() const;
};

// Fills in `original` and `fingerprint`. False, and counted, if the code cannot be written. A patch
// that is in place may be replaced by one of the same bytes.
bool apply_patch(Patch patch);

// The patch on the call that returns to this address, if there is one in place.
const Patch* patch_before(uintptr_t return_address);

// Undoes the patches that are chosen, and returns how many that were. A module that could be
// unloaded under the caller is touched only if it holds `running`, which the caller is running.
size_t undo_patches(uintptr_t running, bool (*is_chosen)(const Patch&, const void*),
                    const void* context);

template <typename Choice>
size_t undo_patches(uintptr_t running, const Choice& choice) {
  return undo_patches(
      running,
      [](const Patch& patch, const void* context) {
        return (*static_cast<const Choice*>(context))(patch);
      },
      &choice);
}

}  // namespace ticktree::runtime
