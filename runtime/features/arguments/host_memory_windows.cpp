// Windows' side of host_memory.h. Nothing is taken to be stable.
#include <windows.h>

#include "runtime/features/arguments/host_memory.h"

namespace ticktree::runtime {

void learn_stable_memory(uintptr_t /*code*/) {}

size_t stable_heap_bytes(uintptr_t /*address*/) { return 0; }

const uint8_t* fetch_through_system(uintptr_t address, size_t /*size*/, uint8_t* /*copy*/) {
  const DWORD error = GetLastError();
  const bool is_readable = os::is_readable(address);
  SetLastError(error);
  return is_readable ? reinterpret_cast<const uint8_t*>(address) : nullptr;
}

}  // namespace ticktree::runtime
