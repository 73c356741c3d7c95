// Changing and generating code while it runs, on Linux.
#include <sys/auxv.h>
#include <sys/mman.h>

#include "runtime/os/linux/mapping.h"
#include "runtime/os/linux/syscall.h"
#include "runtime/os/os.h"

namespace ticktree::os {
namespace {

constexpr uintptr_t kCacheLine = 64;

// One store, so that another thread fetches the old instruction or the new one.
void replace_at_once(uintptr_t address, const void* bytes, size_t size) {
  const uintptr_t last_word = (address | (kCacheLine - 1)) - 7;
  const uintptr_t start = address < last_word ? address : last_word;
  uint64_t word = 0;
  arch::copy_bytes(&word, reinterpret_cast<const void*>(start), sizeof word);
  arch::copy_bytes(reinterpret_cast<char*>(&word) + (address - start), bytes, size);
  using Unaligned = uint64_t __attribute__((aligned(1)));
  *reinterpret_cast<volatile Unaligned*>(start) = word;
}

}  // namespace

bool write_code(uintptr_t address, const void* bytes, size_t size) {
  // It stays executable throughout.
  const uintptr_t page = address & ~(getauxval(AT_PAGESZ) - 1);
  const size_t length = address + size - page;
  if (system_call(SYS_mprotect, page, length, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
    return false;
  if (size <= sizeof(uint64_t) && address % kCacheLine + size <= kCacheLine) {
    replace_at_once(address, bytes, size);
  } else {
    arch::copy_bytes(reinterpret_cast<void*>(address), bytes, size);
  }
  system_call(SYS_mprotect, page, length, PROT_READ | PROT_EXEC);
  return true;
}

bool set_code_writable(uintptr_t address, bool is_writable) {
  return system_call(SYS_mprotect, address & ~(getauxval(AT_PAGESZ) - 1), 1,
                     PROT_READ | PROT_EXEC | (is_writable ? PROT_WRITE : 0)) == 0;
}

// Always below the module: above a program lies the heap that brk grows.
uintptr_t allocate_code_near(const LoadedModule& module, size_t code_bytes, size_t data_bytes) {
  constexpr uintptr_t kReach = 0x7F000000;
  constexpr uintptr_t kLowest = 1U << 20;  // Small offsets from a null pointer must still fault.
  const size_t size = code_bytes + data_bytes;
  // mold and lld put a program that is not position-independent at 2 MiB, which leaves little room.
  for (uintptr_t gap = size; gap + kLowest < module.start; gap += gap / 4) {
    const uintptr_t wanted = (module.start - gap) & ~uintptr_t{0xFFFF};
    if (module.end - wanted > kReach) break;
    // As a hint, the address replaces nothing. Wherever it lands may do as well.
    const auto start = reinterpret_cast<uintptr_t>(map_unlocked(wanted, size, kPrivatePages));
    if (!start) break;
    if (start + kReach > module.end && start + size < module.start + kReach) {
      system_call(SYS_madvise, start + code_bytes, data_bytes, kWipeOnFork);
      return start;
    }
    system_call(SYS_munmap, start, size);
  }
  return 0;
}

}  // namespace ticktree::os
