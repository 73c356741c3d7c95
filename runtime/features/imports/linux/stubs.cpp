#include "runtime/features/imports/linux/stubs.h"

#include <sys/mman.h>

#include "runtime/features/imports/linux/choice.h"
#include "runtime/os/linux/syscall.h"

extern "C" void ticktree_import_trampoline_();

namespace ticktree::imports {
namespace {

using os::system_call;

constexpr uintptr_t kPageMask = arch::kPageBytes - 1;

bool protect(uintptr_t start, size_t size, int rights) {
  return system_call(SYS_mprotect, start & ~kPageMask, size + (start & kPageMask), rights) == 0;
}

void set_displacement(uint8_t* field, const void* target) {
  const auto distance = static_cast<int32_t>(static_cast<const uint8_t*>(target) - (field + 4));
  __builtin_memcpy(field, &distance, sizeof distance);
}

// `call *slot(%rip)` or `jmp *slot(%rip)`, given the displacement.
bool is_call(const uint8_t* field) {
  return field[-2] == 0xFF && (field[-1] == 0x15 || field[-1] == 0x25);
}

// The register of `mov slot(%rip), %register`, or -1.
int loaded_register(const uint8_t* field) {
  if ((field[-3] & 0xFB) != 0x48 || field[-2] != 0x8B || (field[-1] & 0xC7) != 0x05) return -1;
  return (field[-3] & 4) << 1 | (field[-1] >> 3 & 7);
}

// With -fno-plt, a loop keeps the function in a register that survives calls.
bool is_loaded_to_be_called(const uint8_t* field, const uint8_t* end) {
  constexpr ptrdiff_t kReach = 512;
  const int number = loaded_register(field);
  if (number != 3 && number != 5 && number < 12) return false;
  for (const uint8_t* at = field + 4; at + 1 < end && at - field < kReach; ++at) {
    if (at[0] == 0xFF && at[1] == (0xD0 | (number & 7)) && (at[-1] == 0x41) == (number >= 8))
      return true;
  }
  return false;
}

}  // namespace

bool Stubs::reserve() {
  constexpr uintptr_t kReach = 1U << 30;
  constexpr uintptr_t kStep = 1U << 20;
  const size_t size = capacity_ * sizeof(Stub);
  const auto near = reinterpret_cast<uintptr_t>(module_.segments.first);
  // Below the module, since the heap grows above an executable.
  for (uintptr_t back = kStep; back < kReach && back < near; back += kStep) {
    const long address = system_call(SYS_mmap, (near - back) & ~kPageMask, size,
                                     PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (address < 0) return false;
    if (static_cast<uintptr_t>(address) - near + kReach < 2 * kReach) {
      stubs_ = reinterpret_cast<Stub*>(address);
      return true;
    }
    system_call(SYS_munmap, address, size);
  }
  return false;
}

Stub* Stubs::add(const Slot& slot, uintptr_t target, uintptr_t home) {
  if (count_ == capacity_ || (!stubs_ && !reserve())) return nullptr;
  Stub& stub = stubs_[count_++];
  // lea foreign(%rip), %r11; jmp *trampoline(%rip)
  stub = {{0x4C, 0x8D, 0x1D, 0, 0, 0, 0, 0xFF, 0x25},
          reinterpret_cast<uintptr_t>(&ticktree_import_trampoline_),
          reinterpret_cast<uintptr_t>(stub.code),
          {slot.name, format::SiteKind::kImport, home, target},
          slot};
  set_displacement(stub.code + 3, &stub.foreign);
  set_displacement(stub.code + 9, &stub.trampoline);
  return &stub;
}

bool Stubs::seal() {
  return protect(reinterpret_cast<uintptr_t>(stubs_), count_ * sizeof(Stub), PROT_READ | PROT_EXEC);
}

void Stubs::redirect_slot(const Stub& stub) const {
  const auto place = reinterpret_cast<uintptr_t>(stub.slot.place);
  const bool is_sealed = module_.is_sealed(stub.slot.place);
  if (is_sealed && !protect(place, sizeof place, PROT_READ | PROT_WRITE))
    return note_left_alone(stub.slot.name);
  arch::store(*stub.slot.place, stub.entry);
  if (is_sealed) protect(place, sizeof place, PROT_READ);
}

// A slot that also gives the function's address has to keep its value, or pointers to the function
// would differ between modules. So the instructions that call through it are changed instead.
void Stubs::redirect_instructions(const Elf64_Phdr& segment) const {
  uintptr_t lowest = UINTPTR_MAX;
  uintptr_t highest = 0;
  for (const Stub& stub : Span<Stub>{stubs_, count_}) {
    const auto place = reinterpret_cast<uintptr_t>(stub.slot.place);
    if (stub.slot.is_for_calls) continue;
    lowest = place < lowest ? place : lowest;
    highest = place > highest ? place : highest;
  }
  if (!highest) return;
  const uintptr_t start = module_.bias + segment.p_vaddr;
  const bool is_writable = protect(start, segment.p_filesz, PROT_READ | PROT_WRITE | PROT_EXEC);
  uint8_t* const end = reinterpret_cast<uint8_t*>(start) + segment.p_filesz;
  for (uint8_t* field = reinterpret_cast<uint8_t*>(start) + 3; field + 4 <= end; ++field) {
    const uintptr_t place = displaced(field);
    if (place - lowest > highest - lowest) continue;
    for (const Stub& stub : Span<Stub>{stubs_, count_}) {
      if (reinterpret_cast<uintptr_t>(stub.slot.place) != place || stub.slot.is_for_calls) continue;
      if (is_writable && (is_call(field) || is_loaded_to_be_called(field, end))) {
        set_displacement(field, &stub.entry);
      } else if (is_call(field)) {
        note_left_alone(stub.slot.name);
      }
      break;
    }
  }
  if (is_writable && !(segment.p_flags & PF_W))
    protect(start, segment.p_filesz, PROT_READ | PROT_EXEC);
}

void Stubs::install() {
  if (!count_) return;
  const bool can_run = seal();
  for (const Stub& stub : Span<Stub>{stubs_, count_}) {
    if (!can_run) note_left_alone(stub.slot.name);
    if (can_run && stub.slot.is_for_calls) redirect_slot(stub);
  }
  for (const Elf64_Phdr& segment : module_.segments) {
    if (can_run && segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
      redirect_instructions(segment);
  }
}

}  // namespace ticktree::imports
