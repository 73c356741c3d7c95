// The executables and libraries that events have come from. Each gets an id on first sight.
#pragma once

#include "runtime/os/os.h"
#include "trace/format/journal.h"

namespace ticktree::runtime {

struct Module {
  uintptr_t start;
  uintptr_t end;
  uintptr_t bias;
  uint32_t fingerprint;
  format::Text plan;
  uint32_t id;  // 0 for code outside any file.
  bool is_permanent;
  bool has_hooks;  // An entry hook in its code has run.

  bool holds(uintptr_t address) const { return address >= start && address < end; }
};

// The module that holds `address` now. If another has been unloaded from there, its sites are
// forgotten. Protected, and under the sites lock.
Module module_at(uintptr_t address);

void forget_modules();

void note_hooks_at(uintptr_t address);

format::CodeAddress code_address(uintptr_t address);

}  // namespace ticktree::runtime
