// A loaded module, as the dynamic loader left it in memory.
#pragma once

#include <link.h>

#include "runtime/features/imports/linux/definitions.h"
#include "runtime/os/text.h"

namespace ticktree::imports {

template <typename T>
struct Span {
  const T* first;
  size_t count;
  const T* begin() const { return first; }
  const T* end() const { return first + count; }
};

bool segments_hold(Span<Elf64_Phdr> segments, uintptr_t offset, uint32_t type, uint32_t flags);

// A word of the global offset table that holds the address of a symbol.
struct Slot {
  uintptr_t* place;
  const Elf64_Sym* symbol;
  const char* name;
  bool is_for_calls;  // Only the PLT reads it. Otherwise it also serves as the function's address.
};

class ElfModule {
 public:
  ElfModule() = default;
  explicit ElfModule(const dl_phdr_info& info);
  static ElfModule at(uintptr_t address);  // Empty if no module is there.

  explicit operator bool() const { return symbols_; }
  bool is_program() const { return !*path; }
  bool holds(uintptr_t address, uint32_t flags = PF_R) const;
  bool is_sealed(const void* place) const;  // Made read-only after relocation.
  Text file_name() const;
  // Whether the function there calls a compiler's entry hook.
  bool is_instrumented(uintptr_t function) const;
  bool has_hooks() const { return hooks_[0]; }

  template <typename Visit>
  void for_each_slot(const Visit& visit) const {
    for (const Span<Elf64_Rela>& table : relocations_) {
      for (const Elf64_Rela& relocation : table) {
        const auto type = ELF64_R_TYPE(relocation.r_info);
        if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) continue;
        const size_t index = ELF64_R_SYM(relocation.r_info);
        visit(Slot{reinterpret_cast<uintptr_t*>(bias + relocation.r_offset), symbols_ + index,
                   strings_ + symbols_[index].st_name, type == R_X86_64_JUMP_SLOT});
      }
    }
  }

  const char* path = "";
  uintptr_t bias = 0;
  Span<Elf64_Phdr> segments = {};
  Definitions definitions;

 private:
  void read_dynamic(const Elf64_Dyn* entry);
  bool is_hook_slot(uintptr_t address) const;

  const Elf64_Sym* symbols_ = nullptr;
  const char* strings_ = nullptr;
  Span<Elf64_Rela> relocations_[2] = {};
  uintptr_t hooks_[4] = {};
};

// Where the 32-bit displacement at `field`, which ends its instruction, leads.
inline uintptr_t displaced(const uint8_t* field) {
  int32_t distance;
  __builtin_memcpy(&distance, field, sizeof distance);
  return reinterpret_cast<uintptr_t>(field) + sizeof distance + distance;
}

}  // namespace ticktree::imports
