// x64 unwind data, as .pdata and .xdata hold it.
#pragma once

#include "runtime/os/windows/loader.h"

namespace ticktree::os {

struct UnwindCode {
  enum Operation {
    kPush,
    kAllocateLarge,
    kAllocateSmall,
    kSetFrame,
    kSave,
    kSaveFar,
    kEpilogue,
    kSpare,
    kSaveVector,
    kSaveVectorFar,
    kMachineFrame,
  };

  uint8_t end;  // Of its instruction, from the function's start.
  uint8_t bits;

  unsigned operation() const { return bits & 15; }
  unsigned detail() const { return bits >> 4; }
  unsigned slots() const;
};

struct UnwindInfo {
  uint8_t version_and_flags;
  uint8_t prologue_size;
  uint8_t slots;
  uint8_t frame;  // The register, and above it the offset in sixteens.

  unsigned flags() const { return version_and_flags >> 3; }
  const UnwindCode* codes() const { return reinterpret_cast<const UnwindCode*>(this + 1); }
  // The handler and its data, or the entry that this one is chained to.
  const DWORD* tail() const {
    return reinterpret_cast<const DWORD*>(codes() + (slots + 1) / 2 * 2);
  }
};

struct FunctionEntry {
  Image image;
  const RUNTIME_FUNCTION* entry;  // Null for a frameless leaf, or if the image's base is 0.

  const UnwindInfo& info() const { return *image.at<UnwindInfo>(entry->UnwindData); }
  FunctionEntry parent() const;  // With no entry at the end of the chain.
  FunctionEntry primary() const;
};

FunctionEntry find_function_entry(Image image, uintptr_t address);
inline FunctionEntry find_function_entry(uintptr_t address) {
  return find_function_entry(image_at(address), address);
}

}  // namespace ticktree::os
