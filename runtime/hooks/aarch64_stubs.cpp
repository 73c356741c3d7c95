// The stubs of x86_64_stubs.cpp, for 64-bit Arm. A counting stub is a search tree of cells, one for
// each caller:
//
//          ldr   x9, key
//          cmp   x1, x9              where the function returns to; x0 for an inlined body
//          b.eq  1f
//          b.hi  .+8
//          b     lower               these two lead to the hook, until a cell is added there;
//          b     higher              unlike b.hi, a b may be changed while it runs
//   1:     x9 = this_thread->ring
//          ldr   w10, [x9, limit]    a closed ring asks for attention
//          cbz   w10, hook
//          add   x9, x9, counter
//   2:     ldxr, add, stxr, cbnz 2b  a signal handler may count in between
//          ret
//
// No call keeps x9 to x17 or the flags. Keys lie in pages that a fork wipes. Stubs are reached by
// direct branches, so they need no landing pad, and they leave sp and x30 alone.
#include "runtime/hooks/aarch64_stubs.h"

#include "runtime/arch/aarch64_jumps.h"
#include "runtime/base/containers.h"
#include "runtime/base/debug_log.h"
#include "runtime/base/settings.h"
#include "runtime/hooks/stubs.h"
#include "runtime/sites/facts.h"
#include "runtime/stream/counters.h"

namespace ticktree::runtime {
namespace {

constexpr size_t kCellBytes = 80;
constexpr size_t kCells = 8192;
constexpr size_t kLargestStubCells = 2;
constexpr size_t kLowerBranch = 4 * 4;  // Its offset in a cell. The higher one follows.
static_assert(kCells * kCellBytes % arch::kPageBytes == 0);

// Cells near some modules, and after them a key for each. The first cell holds a jump to each of
// the two hooks, 16 bytes apart, and then a `ret`.
struct Area {
  uintptr_t start;
  size_t used;
  uintptr_t hooks[2];

  uintptr_t* key_of(uintptr_t cell) const {
    return reinterpret_cast<uintptr_t*>(start + kCells * kCellBytes) + (cell - start) / kCellBytes;
  }
  bool is_full() const { return used + kLargestStubCells > kCells; }
  uintptr_t take(size_t cell_count) {
    used += cell_count;
    return start + (used - cell_count) * kCellBytes;
  }
  uintptr_t return_stub() const { return start + 32; }
  bool holds(uintptr_t address) const { return address - start < kCells * kCellBytes; }
};

struct Cell {
  uintptr_t code;
  uintptr_t* key_place;
  uintptr_t key;
  uint32_t site;         // 0 once it is retired.
  uint32_t children[2];  // 1 + an index into `cells`, lower first.
};

Array<Area> areas;
Array<Cell> cells;
Map<uint32_t> roots;  // 1 + an index into `cells`, by a stub's address.
bool is_refused;      // The system does not let code be written.

enum Register : uint32_t { kX0, kX1, kX9 = 9, kX10, kX11, kFp = 29, kSp = 31 };
enum Condition : uint32_t { kEqual, kNotEqual, kHigherOrSame, kLower, kHigher = 8 };

constexpr uint32_t kReturn = 0xD65F03C0;

class Assembler {
 public:
  explicit Assembler(uintptr_t address) : address_(address) {}

  Assembler& put(uint64_t word) {
    code_[size_++] = static_cast<uint32_t>(word);
    return *this;
  }
  // For an instruction with 19 bits of distance: b.cond, cbz, or ldr of a literal.
  Assembler& put_near(uint32_t word, uintptr_t target) {
    return put(word | (words_to(target) & 0x7FFFF) << 5);
  }
  Assembler& branch(uintptr_t target) {
    return put(arch::kBranch | (words_to(target) & arch::kBranchOffset));
  }
  Assembler& branch_if(Condition condition, uintptr_t target) {
    return put_near(0x54000000 | condition, target);
  }
  Assembler& compare(Register left, Register right) {
    return put(0xEB00001F | right << 16 | left << 5);
  }
  Assembler& load(Register to, Register base, size_t offset) {
    is_valid_ &= offset % 8 == 0 && offset / 8 < 0x1000;
    return put(0xF9400000 | offset / 8 << 10 | base << 5 | to);
  }
  Assembler& add_pages(Register to, Register from, size_t amount) {
    is_valid_ &= amount >> 24 == 0;
    return put(0x91400000 | amount >> 12 << 10 | from << 5 | to);
  }
  Assembler& add(Register to, Register from, size_t amount) {
    return add_pages(to, from, amount).put(0x91000000 | (amount & 0xFFF) << 10 | to << 5 | to);
  }
  // mrs x9, tpidr_el0, and from there this_thread.
  Assembler& load_thread() {
    const uintptr_t offset = reinterpret_cast<uintptr_t>(&this_thread) -
                             reinterpret_cast<uintptr_t>(__builtin_thread_pointer());
    return put(0xD53BD040 | kX9).add_pages(kX9, kX9, offset).load(kX9, kX9, offset & 0xFFF);
  }

  uintptr_t here() const { return address_ + 4 * size_; }
  bool write() const { return is_valid_ && os::write_code(address_, code_, 4 * size_); }

 private:
  uintptr_t words_to(uintptr_t target) const { return (target - here()) / 4; }

  uintptr_t address_;
  uint32_t code_[kLargestStubCells * kCellBytes / 4];
  size_t size_ = 0;
  bool is_valid_ = true;
};

bool is_in_reach(const Area& area, uintptr_t address) {
  constexpr uintptr_t kReach = 127U << 20;
  return area.start - address + kReach < 2 * kReach;
}

Area* area_for(uintptr_t address) {
  for (Area& area : areas) {
    if (!area.is_full() && is_in_reach(area, address)) return &area;
  }
  constexpr size_t kMostAreas = 16;  // Each costs the host two mappings.
  os::LoadedModule module;
  if (is_refused || areas.size() == kMostAreas || !os::find_module(address, module) ||
      !areas.reserve(kMostAreas))
    return nullptr;
  const Area area = {
      os::allocate_code_near(module, kCells * kCellBytes, kCells * sizeof(uintptr_t)), 1, {}};
  // Two words, since one alone would be taken for a change to code that is already running.
  is_refused = area.start && !Assembler(area.return_stub()).put(kReturn).put(kReturn).write();
  if ((!area.start || is_refused) && settings.patches) count(Diagnostic::kUnpatchedHooks);
  DebugLog() << "stubs for the code at " << Hex{module.start} << " lie at " << Hex{area.start};
  return area.start && !is_refused && areas.push(area) ? areas.end() - 1 : nullptr;
}

// The hook itself may be out of a branch's reach. Its landing pad admits a jump through x16.
uintptr_t jump_to_hook(Area& area, uintptr_t hook) {
  const size_t index = kind_of_hook(hook) == HookKind::kExit;
  const uintptr_t jump = area.start + 16 * index;
  // ldr x16, .+8; br x16; and the address
  if (!area.hooks[index] &&
      Assembler(jump).put(0x58000050).put(0xD61F0200).put(hook).put(hook >> 32).write())
    area.hooks[index] = hook;
  return area.hooks[index] == hook ? jump : 0;
}

bool write_cell(const Cell& cell, const Site& site, uintptr_t hook) {
  constexpr size_t kCounters = offsetof(format::Ring, words) +
                               (format::kRingWords - format::kCounterWords) * sizeof(format::Word);
  Assembler code(cell.code);
  code.put_near(0x58000000 | kX9, reinterpret_cast<uintptr_t>(cell.key_place));
  code.compare(site.flags & kOpensFrame ? kX1 : kX0, kX9);
  code.branch_if(kEqual, cell.code + kLowerBranch + 8);
  code.branch_if(kHigher, cell.code + kLowerBranch + 4).branch(hook).branch(hook);
  code.load_thread().load(kX9, kX9, offsetof(Thread, ring));
  code.put(0xB9400000 | offsetof(format::Ring, header.limit) / 4 << 10 | kX9 << 5 | kX10);
  code.put_near(0x34000000 | kX10, hook);
  code.add(kX9, kX9, kCounters + (site.counter - 1U) * sizeof(uint64_t));
  const uintptr_t again = code.here();
  code.put(0xC85F7D2A).put(0x9100054A).put(0xC80B7D2A).put_near(0x35000000 | kX11, again);
  return code.put(kReturn).write();
}

//   add   x10, sp or x29, cfa     the frame that the hook is called for
//   x9 = this_thread
//   cmp   x10, low                is it on the stack that the shadow stack is of,
//   b.lo  hook
//   x9 = the top frame            and beneath that?
//   cmp   x10, cfa
//   b.hs  hook
//
// `finish` may add to that, with the top frame in x9. The stub then returns.
template <typename Finish>
uintptr_t make_guard(const HookCall& call, const FrameRule& rule, size_t cell_count,
                     const Finish& finish) {
  static_assert(State::kPositionBits == 22 && sizeof(Frame) == 64);
  Area* const area =
      call.is_jump || rule.kind == FrameRule::kExact ? area_for(call.start) : nullptr;
  const uintptr_t hook = area ? jump_to_hook(*area, call.hook) : 0;
  if (!hook) return 0;
  const uintptr_t stub = area->take(cell_count);
  Assembler code(stub);
  code.add(kX10, !call.is_jump && rule.from_fp ? kFp : kSp, call.is_jump ? 0 : rule.cfa_offset);
  code.load_thread().load(kX11, kX9, offsetof(Thread, low));
  code.compare(kX10, kX11).branch_if(kLower, hook);
  // lsr x9, x9, #22; lsl x9, x9, #6
  code.load(kX9, kX9, offsetof(Thread, state)).put(0xD356FD29).put(0xD37AE529);
  code.load(kX11, kX9, offsetof(Frame, cfa)).compare(kX10, kX11).branch_if(kHigherOrSame, hook);
  finish(code, hook);
  return code.put(kReturn).write() ? stub : 0;
}

}  // namespace

uintptr_t return_stub_near(uintptr_t address) {
  for (const Area& area : areas) {
    if (is_in_reach(area, address)) return area.return_stub();
  }
  const Area* const area = area_for(address);
  return area ? area->return_stub() : 0;
}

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
  const Cell cell = {code, area->key_of(code), key, site.id, {}};
  *cell.key_place = key;
  if (!write_cell(cell, site, hook) || !cells.push(cell)) return 0;
  const auto index = static_cast<uint32_t>(cells.size());
  if (!stub) {
    uint32_t* const entry = roots.at(hash_of(code));
    return entry ? (*entry = index, code) : 0;
  }
  Cell& above = cells[parent - 1];
  const bool is_higher = key > above.key;
  above.children[is_higher] = index;
  return Assembler(above.code + kLowerBranch + 4 * is_higher).branch(code).write() ? stub : 0;
}

uintptr_t make_exit_guard(const HookCall& call, const FrameRule& rule) {
  return make_guard(call, rule, 1, [](Assembler& /*code*/, uintptr_t /*hook*/) {});
}

//   ldrh  w10, [x9, ignores]      is collection off beneath the top frame,
//   tbnz  w10, kPlain, .+8
//   b     hook
//   cmp   *slot, return_address   and, for an entry, is that frame intact?
//   b.ne  hook
uintptr_t make_rule_guard(const HookCall& call, const FrameRule& rule) {
  return make_guard(call, rule, 2, [&call](Assembler& code, uintptr_t hook) {
    code.put(0x79400000 | offsetof(Frame, ignores) / 2 << 10 | kX9 << 5 | kX10);
    code.put(0x37000040 | __builtin_ctz(kPlain) << 19 | kX10).branch(hook);
    if (kind_of_hook(call.hook) == HookKind::kExit) return;
    code.load(kX10, kX9, offsetof(Frame, slot)).load(kX10, kX10, 0);
    code.load(kX11, kX9, offsetof(Frame, return_address));
    code.compare(kX10, kX11).branch_if(kNotEqual, hook);
  });
}

// Gates serve a silence that can end, which takes standby.
uintptr_t make_gate(const HookCall& /*call*/) { return 0; }
size_t set_gates(bool /*are_open*/) { return 0; }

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
