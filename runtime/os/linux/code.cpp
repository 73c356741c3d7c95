// Changing and generating code while it runs, on Linux.
#include <elf.h>
#include <sys/mman.h>

#include "runtime/os/linux/auxiliary_vector.h"
#include "runtime/os/linux/mapping.h"
#include "runtime/os/linux/syscall.h"
#include "runtime/os/os.h"
#include "trace/format/checksum.h"

namespace ticktree::os {
namespace {

#ifdef __aarch64__

constexpr uintptr_t kReach = 126U << 20;

bool is_marked_for_bti(const LoadedModule& module) {
  constexpr uint32_t kProperties = 0x6474E553;  // PT_GNU_PROPERTY, which older headers lack.
  constexpr uint32_t kFeatures = 0xC0000000;
  const auto* const file = reinterpret_cast<const Elf64_Ehdr*>(module.start);
  if (!is_readable(module.start) || file->e_ident[EI_MAG0] != ELFMAG0) return false;
  const auto* const segments = reinterpret_cast<const Elf64_Phdr*>(module.start + file->e_phoff);
  for (const Elf64_Phdr* segment = segments; segment < segments + file->e_phnum; ++segment) {
    if (segment->p_type != kProperties) continue;
    // After the note's header, each property is a type, a size, and data padded to 8 bytes.
    const auto* const words = reinterpret_cast<const uint32_t*>(module.bias + segment->p_vaddr);
    for (size_t i = 4; i + 2 < segment->p_filesz / 4; i += 2 + (size_t{words[i + 1]} + 7) / 8 * 2) {
      if (words[i] == kFeatures) return words[i + 2] & 1;
    }
  }
  return false;
}

// mprotect would otherwise take away the page's branch protection. Our own stubs have it too.
int rights_of_code(uintptr_t address) {
  constexpr unsigned long kHasBti = 1U << 17;
  constexpr int kGuarded = 0x10;  // PROT_BTI
  LoadedModule module;
  const bool is_guarded = (auxiliary_value(AT_HWCAP2) & kHasBti) &&
                          (!find_module(address, module) || is_marked_for_bti(module));
  return PROT_READ | PROT_EXEC | (is_guarded ? kGuarded : 0);
}

// Has every other processor drop the instructions that it has fetched ahead.
bool synchronize_processors() {
  constexpr int kSyncCore = 1 << 5;  // MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE
  constexpr int kRegister = 1 << 6;
  return system_call(SYS_membarrier, kSyncCore, 0) == 0 ||
         (system_call(SYS_membarrier, kRegister, 0) == 0 &&
          system_call(SYS_membarrier, kSyncCore, 0) == 0);
}

// A thread may go on with the old form of a single instruction for a while, which does no harm. But
// new code must have reached every processor before a branch leads there.
bool store_code(uintptr_t address, const void* bytes, size_t size) {
  auto* const code = reinterpret_cast<uint32_t*>(address);
  for (size_t i = 0; i < size / 4; ++i)
    arch::store(code[i],
                format::load_unaligned<uint32_t>(static_cast<const uint8_t*>(bytes) + 4 * i));
  __builtin___clear_cache(reinterpret_cast<char*>(address),
                          reinterpret_cast<char*>(address + size));
  return size == 4 || synchronize_processors();
}

#else

constexpr uintptr_t kReach = 0x7F000000;
constexpr uintptr_t kCacheLine = 64;

int rights_of_code(uintptr_t /*address*/) { return PROT_READ | PROT_EXEC; }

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

bool store_code(uintptr_t address, const void* bytes, size_t size) {
  if (size <= sizeof(uint64_t) && address % kCacheLine + size <= kCacheLine) {
    replace_at_once(address, bytes, size);
  } else {
    arch::copy_bytes(reinterpret_cast<void*>(address), bytes, size);
  }
  return true;
}

#endif

}  // namespace

bool write_code(uintptr_t address, const void* bytes, size_t size) {
  // It stays executable throughout.
  const uintptr_t page = address & ~(auxiliary_value(AT_PAGESZ) - 1);
  const size_t length = address + size - page;
  const int rights = rights_of_code(address);
  if (system_call(SYS_mprotect, page, length, rights | PROT_WRITE) != 0) return false;
  const bool is_stored = store_code(address, bytes, size);
  system_call(SYS_mprotect, page, length, rights);
  return is_stored;
}

bool set_code_writable(uintptr_t address, bool is_writable) {
  return system_call(SYS_mprotect, address & ~(auxiliary_value(AT_PAGESZ) - 1), 1,
                     rights_of_code(address) | (is_writable ? PROT_WRITE : 0)) == 0;
}

// Always below the module: above a program lies the heap that brk grows.
uintptr_t allocate_code_near(const LoadedModule& module, size_t code_bytes, size_t data_bytes) {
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
