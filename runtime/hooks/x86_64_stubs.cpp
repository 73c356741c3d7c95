// A counting stub is a search tree of cells, one for each caller. Callers join it as they turn hot,
// so the hottest lie nearest to the root. With gcc's hooks:
//
//          mov   8(%rsp), %r11        the root alone: where the function returns to
//          cmp   key(%rip), %r11      clang passes that in %rsi, and an inlined body itself in %rdi
//          jb    lower                these two lead to the hook, until a cell is added there
//          ja    higher
//          mov   %fs:this_thread, %r11
//          mov   ring(%r11), %r11
//          cmpl  $0, limit(%r11)      a closed ring asks for attention
//          je    hook
//          incq  counter(%r11)
//          ret
//
// No call keeps r10, r11 or the flags, and no result is returned in them. Keys lie in pages that a
// fork wipes. Stubs push nothing, so a sample in one finds the return address on top of the stack.
#include "runtime/base/containers.h"
#include "runtime/base/debug_log.h"
#include "runtime/base/settings.h"
#include "runtime/hooks/stubs.h"
#include "runtime/sites/facts.h"
#include "runtime/stream/counters.h"

namespace ticktree::runtime {
namespace {

constexpr size_t kCellBytes = 64;  // A cache line, so that a jump in it can be changed at once.
constexpr size_t kCells = 8192;
constexpr size_t kMostHooks = 4;
constexpr size_t kFirstStubCell = 2;
constexpr size_t kLargestStubCells = 2;

// Cells near some modules, and after them a key for each.
struct Area {
  uintptr_t start;
  size_t used;
  uint32_t filled_in;  // The value of `wakings` when its last cell was taken.
  // The first cell holds a jump to each hook, 16 bytes apart, and the second a gate.
  uintptr_t hooks[kMostHooks];
  uintptr_t gated_hooks[kMostHooks];

  uintptr_t* key_of(uintptr_t cell) const {
    return reinterpret_cast<uintptr_t*>(start + kCells * kCellBytes) + (cell - start) / kCellBytes;
  }
  bool is_full() const { return used + kLargestStubCells > kCells; }
  uintptr_t take(size_t cell_count) {
    filled_in = wakings;
    used += cell_count;
    return start + (used - cell_count) * kCellBytes;
  }
  uintptr_t gate(size_t index) const { return start + kCellBytes + 16 * index; }
  bool holds(uintptr_t address) const { return address - start < kCells * kCellBytes; }
};

struct Cell {
  uintptr_t code;
  uintptr_t* key_place;
  uintptr_t key;
  uint32_t site;         // 0 once it is retired.
  uint8_t jumps_end;     // The offset just after `ja higher`.
  uint32_t children[2];  // 1 + an index into `cells`, lower first.
};

Array<Area> areas;
Array<Cell> cells;
Map<uint32_t> roots;  // 1 + an index into `cells`, by a stub's address.

class Assembler {
 public:
  explicit Assembler(uintptr_t address) : address_(address) {}

  template <typename... Bytes>
  Assembler& put(Bytes... bytes) {
    ((code_[size_++] = static_cast<uint8_t>(bytes)), ...);
    return *this;
  }
  Assembler& put32(uintptr_t value) { return put(value, value >> 8, value >> 16, value >> 24); }
  Assembler& relative(uintptr_t target) { return put32(target - (address_ + size_ + 4)); }

  // mov %fs:this_thread, %r11
  Assembler& load_thread() {
    return put(0x64, 0x4C, 0x8B, 0x1C, 0x25)
        .put32(reinterpret_cast<uintptr_t>(&this_thread) - arch::thread_pointer());
  }

  uint8_t size() const { return size_; }
  bool write() const { return os::write_code(address_, code_, size_); }

 private:
  uintptr_t address_;
  uint8_t code_[kLargestStubCells * kCellBytes];
  uint8_t size_ = 0;
};

enum Condition : uint8_t {
  kBelow = 0x82,
  kAboveOrEqual = 0x83,
  kEqual = 0x84,
  kNotEqual = 0x85,
  kAbove = 0x87
};

Area* area_for(uintptr_t address) {
  constexpr uintptr_t kReach = 0x7F000000;
  for (Area& area : areas) {
    if (!area.is_full() && area.start - address + kReach < 2 * kReach) return &area;
  }
  constexpr size_t kMostAreas = 16;  // Each costs the host two mappings.
  os::LoadedModule module;
  if (areas.size() == kMostAreas || !os::find_module(address, module) || !areas.reserve(kMostAreas))
    return nullptr;
  const uintptr_t start =
      os::allocate_code_near(module, kCells * kCellBytes, kCells * sizeof(uintptr_t));
  if (!start && settings.patches) count(Diagnostic::kUnpatchedHooks);
  DebugLog() << "stubs for the code at " << Hex{module.start} << " lie at " << Hex{start};
  return start && areas.push({start, kFirstStubCell, 0, {}, {}}) ? areas.end() - 1 : nullptr;
}

// The hook itself may be out of a 32-bit jump's reach.
uintptr_t jump_to_hook(Area& area, uintptr_t hook) {
  for (size_t i = 0; i < kMostHooks; ++i) {
    const uintptr_t jump = area.start + 16 * i;
    // jmp *0(%rip), and the address
    if (!area.hooks[i] &&
        Assembler(jump).put(0xFF, 0x25).put32(0).put32(hook).put32(hook >> 32).write())
      area.hooks[i] = hook;
    if (area.hooks[i] == hook) return jump;
  }
  return 0;
}

bool write_cell(Cell& cell, const Site& site, bool is_root, uintptr_t hook) {
  Assembler code(cell.code);
  if (!site.function && is_root) code.put(0x4C, 0x8B, 0x5C, 0x24, 0x08);
  if (!site.function) {
    code.put(0x4C, 0x3B, 0x1D);
  } else {
    code.put(0x48, 0x3B, site.flags & kOpensFrame ? 0x35 : 0x3D);
  }
  code.relative(reinterpret_cast<uintptr_t>(cell.key_place));
  code.put(0x0F, kBelow).relative(hook).put(0x0F, kAbove).relative(hook);
  cell.jumps_end = code.size();
  code.load_thread().put(0x4D, 0x8B, 0x5B, offsetof(Thread, ring));
  code.put(0x41, 0x83, 0x7B, offsetof(format::Ring, header.limit), 0)
      .put(0x0F, kEqual)
      .relative(hook);
  constexpr size_t kCounters = offsetof(format::Ring, words) +
                               (format::kRingWords - format::kCounterWords) * sizeof(format::Word);
  code.put(0x49, 0xFF, 0x83).put32(kCounters + (site.counter - 1U) * sizeof(uint64_t)).put(0xC3);
  return code.write();
}

//   lea   cfa(%rsp or %rbp), %r10     the frame that the hook is called for
//   mov   %fs:this_thread, %r11
//   cmp   low(%r11), %r10             is it on the stack that the shadow stack is of,
//   jb    hook
//   mov   state(%r11), %r11           and beneath the top frame?
//   shr   $22, %r11
//   shl   $6, %r11
//   cmp   cfa(%r11), %r10
//   jae   hook
//
// `finish` may add to that, with the top frame in r11. The stub then returns.
template <typename Finish>
uintptr_t make_guard(const HookCall& call, const FrameRule& rule, size_t cell_count,
                     const Finish& finish) {
  static_assert(State::kPositionBits == 22 && sizeof(Frame) == 64 && offsetof(Thread, state) == 0);
  Area* const area =
      call.is_jump || rule.kind == FrameRule::kExact ? area_for(call.start) : nullptr;
  const uintptr_t hook = area ? jump_to_hook(*area, call.hook) : 0;
  if (!hook) return 0;
  const uintptr_t stub = area->take(cell_count);
  Assembler code(stub);
  if (!call.is_jump && rule.from_fp) {
    code.put(0x4C, 0x8D, 0x95).put32(rule.cfa_offset);
  } else {
    code.put(0x4C, 0x8D, 0x94, 0x24)
        .put32(sizeof(uintptr_t) + (call.is_jump ? 0 : rule.cfa_offset));
  }
  code.load_thread().put(0x4D, 0x3B, 0x53, offsetof(Thread, low)).put(0x0F, kBelow).relative(hook);
  code.put(0x4D, 0x8B, 0x1B).put(0x49, 0xC1, 0xEB, 22).put(0x49, 0xC1, 0xE3, 6);
  code.put(0x4D, 0x3B, 0x53, offsetof(Frame, cfa)).put(0x0F, kAboveOrEqual).relative(hook);
  finish(code, hook);
  return code.put(0xC3).write() ? stub : 0;
}

}  // namespace

uintptr_t add_counting_stub(uintptr_t stub, const HookCall& call, const Site& site) {
  const uintptr_t key = site.flags & kOpensFrame ? site.key : site.function;
  const uint32_t* const root = stub ? roots.at(hash_of(stub)) : nullptr;
  uint32_t parent = 0;
  for (uint32_t at = root ? *root : 0; at; at = cells[at - 1].children[key > cells[at - 1].key]) {
    if (cells[at - 1].key == key) return stub;
    parent = at;
  }
  Area* const area = area_for(call.start);
  const uintptr_t hook = area ? jump_to_hook(*area, call.hook) : 0;
  if (!hook || (stub && (!parent || !area->holds(stub)))) return 0;
  const uintptr_t code = area->take(1);
  Cell cell = {code, area->key_of(code), key, site.id, 0, {}};
  *cell.key_place = key;
  if (!write_cell(cell, site, !stub, hook) || !cells.push(cell)) return 0;
  const auto index = static_cast<uint32_t>(cells.size());
  if (!stub) {
    uint32_t* const entry = roots.at(hash_of(code));
    return entry ? (*entry = index, code) : 0;
  }
  Cell& above = cells[parent - 1];
  const bool is_higher = key > above.key;
  const uintptr_t jump_end = above.code + above.jumps_end - (is_higher ? 0 : 6);
  above.children[is_higher] = index;
  return Assembler(jump_end - 4).relative(code).write() ? stub : 0;
}

uintptr_t make_exit_guard(const HookCall& call, const FrameRule& rule) {
  return make_guard(call, rule, 1, [](Assembler& /*code*/, uintptr_t /*hook*/) {});
}

//   testb $kPlain, ignores(%r11)      is collection off beneath the top frame,
//   je    hook
//   mov   slot(%r11), %r10            and, for an entry, is that frame intact?
//   mov   (%r10), %r10
//   cmp   return_address(%r11), %r10
//   jne   hook
uintptr_t make_rule_guard(const HookCall& call, const FrameRule& rule) {
  return make_guard(call, rule, 2, [&call](Assembler& code, uintptr_t hook) {
    code.put(0x41, 0xF6, 0x43, offsetof(Frame, ignores), kPlain).put(0x0F, kEqual).relative(hook);
    if (kind_of_hook(call.hook) == HookKind::kExit) return;
    code.put(0x4D, 0x8B, 0x53, offsetof(Frame, slot)).put(0x4D, 0x8B, 0x12);
    code.put(0x4D, 0x3B, 0x53, offsetof(Frame, return_address)).put(0x0F, kNotEqual).relative(hook);
  });
}

// Open, a gate is `jmp *2(%rip)` with the hook's address after it. Closed, its first byte is `ret`.
uintptr_t make_gate(const HookCall& call) {
  Area* const area = area_for(call.start);
  for (size_t i = 0; area && i < kMostHooks; ++i) {
    if (!area->gated_hooks[i] && Assembler(area->gate(i))
                                     .put(0xC3, 0x25)
                                     .put32(2)
                                     .put(0, 0)
                                     .put32(call.hook)
                                     .put32(call.hook >> 32)
                                     .write())
      area->gated_hooks[i] = call.hook;
    if (area->gated_hooks[i] == call.hook) return area->gate(i);
  }
  return 0;
}

size_t set_gates(bool are_open) {
  size_t failed = 0;
  for (const Area& area : areas) {
    for (size_t i = 0; i < kMostHooks && area.gated_hooks[i]; ++i)
      failed += !Assembler(area.gate(i)).put(are_open ? 0xFF : 0xC3).write();
  }
  return failed;
}

void forget_stubs() {
  cells.release();
  roots.clear();
  // A thread may have stalled in a stub, so cells are written again only after a whole recording.
  for (Area& area : areas) {
    if (area.is_full() && area.filled_in != wakings) area.used = kFirstStubCell;
  }
}

void retire_stubs_of_host(uint32_t host) {
  for (Cell& cell : cells) {
    if (!cell.site || site_facts[cell.site].host != host) continue;
    cell.site = 0;
    arch::store(*cell.key_place, cell.key | uintptr_t{1} << 63);  // No address is equal to that.
  }
}

void arm_stubs() {
  for (const Cell& cell : cells) {
    if (cell.site) *cell.key_place = cell.key;
  }
}

bool is_in_stub(uintptr_t address) {
  for (const Area& area : areas) {
    if (area.holds(address)) return true;
  }
  return false;
}

}  // namespace ticktree::runtime
