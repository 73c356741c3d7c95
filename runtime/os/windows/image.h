// A PE image as the loader has mapped it.
#pragma once

#include <windows.h>

#include "runtime/os/os.h"

namespace ticktree::os {

// The last byte of the nop that a call of _penter is patched to, by which it is still known.
constexpr uint8_t kSkippedPenter = 0x54;

struct Import {
  const char* library;
  const char* name;  // Null if it is imported by number.
  uintptr_t& slot;

  bool redirect(uintptr_t to) const;
};

struct Image {
  uintptr_t base;

  template <typename T>
  T* at(uintptr_t offset) const {
    return reinterpret_cast<T*>(base + offset);
  }
  const IMAGE_NT_HEADERS& headers() const {
    return *at<IMAGE_NT_HEADERS>(static_cast<uintptr_t>(at<IMAGE_DOS_HEADER>(0)->e_lfanew));
  }
  IMAGE_DATA_DIRECTORY directory(unsigned index) const {
    return headers().OptionalHeader.DataDirectory[index];
  }
  size_t size() const { return headers().OptionalHeader.SizeOfImage; }

  template <typename Visit>
  void for_each_import(const Visit& visit) const {
    const DWORD first = directory(IMAGE_DIRECTORY_ENTRY_IMPORT).VirtualAddress;
    for (auto* from = at<const IMAGE_IMPORT_DESCRIPTOR>(first); first && from->Name; ++from) {
      // Some linkers keep no second copy of the table, and the names are then gone.
      const auto* name = at<const uintptr_t>(from->OriginalFirstThunk);
      for (auto* slot = at<uintptr_t>(from->FirstThunk); *slot; ++name, ++slot) {
        const bool has_name = from->OriginalFirstThunk && !IMAGE_SNAP_BY_ORDINAL(*name);
        visit(Import{at<const char>(from->Name),
                     has_name ? at<const char>(*name + sizeof(WORD)) : nullptr, *slot});
      }
    }
  }
  bool imports(const char* name) const;
  bool has_hooks() const { return imports("_penter") || imports("__cyg_profile_func_enter"); }

  const char* own_name() const;                         // From its exports; empty if it has none.
  const char* exported_name(uintptr_t function) const;  // Null if it has none.

  bool holds_code(uintptr_t address, size_t bytes = 1) const;
  // Where code ends up that only jumps: an import's stub, or one of incremental linking.
  uintptr_t behind_jumps(uintptr_t code) const;
  // The function that an instruction which ends at `end` would call directly, or take from the
  // import table. 0 if there is no such instruction.
  uintptr_t function_used(uintptr_t end) const;

  bool follows_penter(uintptr_t pc) const;
  // The nearest such place at or before `pc`, or 0. It finds a function that has no unwind data.
  uintptr_t penter_before(uintptr_t pc, size_t reach) const;
};

Image own_image();  // The runtime's DLL.

}  // namespace ticktree::os
