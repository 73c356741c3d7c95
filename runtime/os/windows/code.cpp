// Changing code while it runs, on Windows.
#include <windows.h>

#include "runtime/os/os.h"

namespace ticktree::os {

// In one store, so that another thread fetches the old instruction or the new one.
bool write_code(uintptr_t address, const void* bytes, size_t size) {
  constexpr uintptr_t kCacheLine = 64;
  const uintptr_t last_word = (address | (kCacheLine - 1)) - 7;
  const uintptr_t start = address < last_word ? address : last_word;
  void* const place = reinterpret_cast<void*>(start);
  uint64_t word = 0;
  DWORD before = 0;
  // It stays executable throughout. Arbitrary Code Guard refuses this.
  if (address + size > start + sizeof word ||
      !VirtualProtect(place, sizeof word, PAGE_EXECUTE_READWRITE, &before))
    return false;
  arch::copy_bytes(&word, place, sizeof word);
  arch::copy_bytes(reinterpret_cast<char*>(&word) + (address - start), bytes, size);
  *static_cast<volatile uint64_t*>(place) = word;
  VirtualProtect(place, sizeof word, before, &before);
  FlushInstructionCache(GetCurrentProcess(), place, sizeof word);
  return true;
}

}  // namespace ticktree::os
