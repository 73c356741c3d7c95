// Works out what the loader would put in a lazy slot, or else admits that it cannot tell.
//
// The loader takes the first acceptable definition in the module's scope. No interface lists that
// scope, and dlsym and dlvsym, which search it, accept other versions than a relocation does. So
// the acceptable definitions are read from every module, and those two only rank them.
#pragma once

#include "runtime/features/imports/linux/elf_module.h"

namespace ticktree::imports {

struct Binding {
  static constexpr size_t kMostRivals = 64;

  uintptr_t target = 0;  // Zero if there is none, or if it is not certain.
  // In that case, the functions that it may be.
  uintptr_t rivals[kMostRivals];
  size_t rival_count = 0;
};

// For use at start-up or under the loader's lock, so that no module comes or goes.
class Scope {
 public:
  // `epilogue` is the rest of the module's _init, or null for a module that came with the program.
  explicit Scope(const uint8_t* epilogue);

  Binding bind(const ElfModule& module, const Slot& slot) const;

 private:
  uintptr_t ask(const Request& question) const;

  const uint8_t* epilogue_ = nullptr;
  bool is_known_;
};

}  // namespace ticktree::imports
