#include "runtime/features/imports/windows/import_stubs.h"

#include <windows.h>

#include "runtime/base/containers.h"
#include "runtime/features/foreign/foreign.h"
#include "runtime/os/text.h"

extern "C" void ticktree_import_trampoline();

namespace ticktree::os {
namespace {

constexpr size_t kStubBytes = 16;
constexpr size_t kStubsInBatch = arch::kPageBytes / kStubBytes;

// The page of code is written once, so no memory is ever both writable and executable.
struct Batch {
  uint8_t code[kStubsInBatch][kStubBytes];
  uintptr_t trampoline;
  runtime::Foreign functions[kStubsInBatch];
  size_t used;
  size_t used_letters;
  char names[48 << 10];  // Copies, since a library may be unloaded.
};

Batch* batch;
runtime::Map<uintptr_t> stubs;

Batch* new_batch() {
  //                                   lea r11, [function]           jmp [trampoline]
  constexpr uint8_t kCode[kStubBytes] = {0x4C, 0x8D, 0x1D, 0, 0, 0, 0, 0xFF, 0x25};
  auto* const made = static_cast<Batch*>(Memory::allocate(sizeof(Batch)));
  if (!made) return nullptr;
  made->trampoline = reinterpret_cast<uintptr_t>(ticktree_import_trampoline);
  for (size_t i = 0; i < kStubsInBatch; ++i) {
    uint8_t* const code = made->code[i];
    const auto refer = [code](size_t end, const void* place) {
      const auto distance = static_cast<int32_t>(static_cast<const uint8_t*>(place) - (code + end));
      arch::copy_bytes(code + end - 4, &distance, 4);
    };
    arch::copy_bytes(code, kCode, kStubBytes);
    refer(7, &made->functions[i]);
    refer(13, &made->trampoline);
  }
  DWORD before = 0;
  if (VirtualProtect(made, arch::kPageBytes, PAGE_EXECUTE_READ, &before)) return made;
  Memory::release(made, sizeof *made);
  return nullptr;
}

}  // namespace

uintptr_t import_stub(const char* name, uintptr_t target, uintptr_t home) {
  const Text text = name_text(name);
  uintptr_t* const known =
      stubs.at(runtime::hash_of(target, format::checksum(text.data, text.size)));
  if (!known || *known) return known ? *known : 0;
  if (!batch || batch->used == kStubsInBatch ||
      batch->used_letters + text.size >= sizeof batch->names)
    batch = new_batch();
  if (!batch) return 0;
  char* const copy = batch->names + batch->used_letters;
  arch::copy_bytes(copy, text.data, text.size);
  batch->used_letters += text.size + 1;
  batch->functions[batch->used] = {copy, format::SiteKind::kImport, home, target};
  return *known = reinterpret_cast<uintptr_t>(batch->code[batch->used++]);
}

}  // namespace ticktree::os
