// The loaded modules, from a table of our own. Asking the loader could wait for its lock, which a
// thread in an instrumented DllMain holds while it waits for ours.
#pragma once

#include <windows.h>

#include "runtime/os/os.h"

namespace ticktree::os {

// A mapped PE image.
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

  // visit(name, slot) for each function that is imported by name.
  template <typename Visit>
  void for_each_import(const Visit& visit) const {
    const DWORD first = directory(IMAGE_DIRECTORY_ENTRY_IMPORT).VirtualAddress;
    for (auto* from = at<const IMAGE_IMPORT_DESCRIPTOR>(first); first && from->Name; ++from) {
      const auto* name = at<const uintptr_t>(from->OriginalFirstThunk);
      for (auto* slot = at<uintptr_t>(from->FirstThunk); from->OriginalFirstThunk && *name;
           ++name, ++slot) {
        if (!IMAGE_SNAP_BY_ORDINAL(*name)) visit(at<const char>(*name + sizeof(WORD)), *slot);
      }
    }
  }
};

// While the DLL is being attached, under the loader's lock.
void watch_modules(bool is_process_start);

uintptr_t program_base();
Image image_at(uintptr_t address);  // Its base is 0 if there is none. Anywhere.

// Changes whenever a module that was passed to `depend_on` is unloaded.
extern uint64_t code_epoch;
void depend_on(uintptr_t address);

}  // namespace ticktree::os
