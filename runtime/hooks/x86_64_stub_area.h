// Room for generated code near the program's, and a way to write it. Protected, and under the sites
// lock.
//
// No call keeps r10, r11 or the flags, and no result is returned in them, so stubs may change
// those. They push nothing, so a sample in one finds the return address on top of the stack.
#pragma once

#include "runtime/base/containers.h"
#include "runtime/stream/thread.h"

namespace ticktree::runtime {

class Assembler;

// Cells of code, and after them slots of data, which a fork wipes.
struct StubArea {
  static constexpr size_t kCellBytes = 64;  // A cache line, so that code in it can change at once.
  static constexpr size_t kCells = 8192;
  static constexpr size_t kSlots = 32768;
  static constexpr size_t kMostHooks = 4;
  static constexpr size_t kFirstStubCell = 2;
  static constexpr size_t kLargestStubCells = 2;
  static constexpr size_t kLargestStubSlots = 4096;

  uintptr_t start;
  size_t used_cells;
  size_t used_slots;
  uint32_t filled_in;  // The value of `wakings` when its last cell was taken.
  // The first cell holds a jump to each hook, 16 bytes apart, and the second a gate.
  uintptr_t hooks[kMostHooks];
  uintptr_t gated_hooks[kMostHooks];

  bool is_full() const {
    return used_cells + kLargestStubCells > kCells || used_slots + kLargestStubSlots > kSlots;
  }
  uintptr_t next_cell() const { return start + used_cells * kCellBytes; }
  bool add(const Assembler& code);  // That begins at the next cell. False if it cannot be written.
  uintptr_t* take_slots(size_t count) {
    used_slots += count;
    return reinterpret_cast<uintptr_t*>(start + kCells * kCellBytes) + used_slots - count;
  }
  uintptr_t gate(size_t index) const { return start + kCellBytes + 16 * index; }
  bool holds(uintptr_t address) const { return address - start < kCells * kCellBytes; }

  // The hook itself may be out of a 32-bit jump's reach. 0 if no jump can be written.
  uintptr_t jump_to(uintptr_t hook);
};

extern TICKTREE_HIDDEN Array<StubArea> stub_areas;

// One that has room for a stub, within reach of the code at this address. Null if there is none.
StubArea* stub_area_for(uintptr_t address);

// Once no call leads to a stub but for the gates.
void recycle_stub_areas();

class Assembler {
 public:
  // The second byte of a conditional jump.
  enum Condition : uint8_t { kBelow = 0x82, kAboveOrEqual = 0x83, kEqual = 0x84, kNotEqual = 0x85 };

  explicit Assembler(uintptr_t address) : address_(address) {}

  template <typename... Bytes>
  Assembler& put(Bytes... bytes) {
    ((code_[size_++] = static_cast<uint8_t>(bytes)), ...);
    return *this;
  }
  Assembler& put32(uintptr_t value) { return put(value, value >> 8, value >> 16, value >> 24); }
  Assembler& relative(uintptr_t target) { return put32(target - (here() + 4)); }
  Assembler& jump_if(Condition condition, uintptr_t target) {
    return put(0x0F, condition).relative(target);
  }

  // mov %fs:this_thread, %r11
  Assembler& load_thread() {
    return put(0x64, 0x4C, 0x8B, 0x1C, 0x25)
        .put32(reinterpret_cast<uintptr_t>(&this_thread) - arch::thread_pointer());
  }

  uintptr_t here() const { return address_ + size_; }
  bool write() const { return os::write_code(address_, code_, size_); }

 private:
  uintptr_t address_;
  uint8_t code_[StubArea::kLargestStubCells * StubArea::kCellBytes];
  uint8_t size_ = 0;
};

}  // namespace ticktree::runtime
