// The bits of code that calls are redirected to, one for each slot.
#pragma once

#include "runtime/features/foreign/foreign.h"
#include "runtime/features/imports/linux/elf_module.h"

namespace ticktree::imports {

struct Stub {
  uint8_t code[16];
  uintptr_t trampoline;
  uintptr_t entry;  // Where calls go: `code`, as a rule. Patched instructions read this word.
  runtime::Foreign foreign;
  Slot slot;
};

// Its memory is never given back: a stub's address is its function's identity.
class Stubs {
 public:
  // Within reach of the module's instructions.
  Stubs(const ElfModule& module, size_t capacity) : module_(module), capacity_(capacity) {}

  Stub* add(const Slot& slot, uintptr_t target, uintptr_t home);  // Null if memory ran out.
  bool seal();                                                    // Makes them executable.
  // That, and sends the module's calls to them.
  void install();

 private:
  bool reserve();
  void redirect_slot(const Stub& stub) const;
  void redirect_instructions(const Elf64_Phdr& segment) const;

  const ElfModule& module_;
  size_t capacity_;
  Stub* stubs_ = nullptr;
  size_t count_ = 0;
};

}  // namespace ticktree::imports
