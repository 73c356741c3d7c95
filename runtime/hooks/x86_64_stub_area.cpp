#include "runtime/hooks/x86_64_stub_area.h"

#include "runtime/base/debug_log.h"
#include "runtime/base/settings.h"

namespace ticktree::runtime {

Array<StubArea> stub_areas;

bool StubArea::add(const Assembler& code) {
  filled_in = wakings;
  used_cells = (code.here() - start + kCellBytes - 1) / kCellBytes;
  return code.write();
}

uintptr_t StubArea::jump_to(uintptr_t hook) {
  for (size_t i = 0; i < kMostHooks; ++i) {
    const uintptr_t jump = start + 16 * i;
    // jmp *0(%rip), and the address
    if (!hooks[i] && Assembler(jump).put(0xFF, 0x25).put32(0).put32(hook).put32(hook >> 32).write())
      hooks[i] = hook;
    if (hooks[i] == hook) return jump;
  }
  return 0;
}

StubArea* stub_area_for(uintptr_t address) {
  constexpr uintptr_t kReach = 0x7F000000;
  for (StubArea& area : stub_areas) {
    if (!area.is_full() && area.start - address + kReach < 2 * kReach) return &area;
  }
  constexpr size_t kMostAreas = 16;  // Each costs the host two mappings.
  os::LoadedModule module;
  if (stub_areas.size() == kMostAreas || !os::find_module(address, module) ||
      !stub_areas.reserve(kMostAreas))
    return nullptr;
  const uintptr_t start = os::allocate_code_near(module, StubArea::kCells * StubArea::kCellBytes,
                                                 StubArea::kSlots * sizeof(uintptr_t));
  if (!start && settings.patches) count(Diagnostic::kUnpatchedHooks);
  DebugLog() << "stubs for the code at " << Hex{module.start} << " lie at " << Hex{start};
  return start && stub_areas.push({start, StubArea::kFirstStubCell, 0, 0, {}, {}})
             ? stub_areas.end() - 1
             : nullptr;
}

void recycle_stub_areas() {
  // A thread may have stalled in a stub, so cells are written again only after a whole recording.
  for (StubArea& area : stub_areas) {
    if (!area.is_full() || area.filled_in == wakings) continue;
    area.used_cells = StubArea::kFirstStubCell;
    area.used_slots = 0;
  }
}

}  // namespace ticktree::runtime
