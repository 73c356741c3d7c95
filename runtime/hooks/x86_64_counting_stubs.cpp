// The stub for a muted function's entry, which finds the caller's counter and increments it. With
// gcc's hooks:
//
//   for a few callers                for many
//     mov   8(%rsp), %r10              imul  $multiplier, 8(%rsp), %r10d
//                                      shr   $32-bits, %r10d
//                                      lea   slots(%rip), %r11
//                                      mov   (%r11,%r10,8), %r10     a key, below its counter
//                                      xor   8(%rsp), %r10
//                                      rol   $16, %r10
//                                      cmp   $kMost, %r10
//                                      jae   hook
//     mov   %fs:this_thread, %r11      the same four
//     mov   ring(%r11), %r11
//     cmpl  $0, limit(%r11)            a closed ring asks for attention
//     je    hook
//     cmp   slot(%rip), %r10           incq  counters(%r11,%r10,8)
//     jne   next                       ret
//     incq  counter(%r11)
//     ret
//   next: the next caller, or the hook
//
// The key is where the function returns to. clang passes that in %rsi, and an inlined body is known
// by itself, in %rdi. A long search costs more than a hash, whose multiplier is chosen so that no
// two keys share a slot. But the hash's loads wait for each other, and draw samples away from the
// function behind them. A key that is not found is counted by the hook, so slots may change at any
// time.
#include "runtime/hooks/stubs.h"
#include "runtime/hooks/x86_64_stub_area.h"
#include "runtime/sites/facts.h"
#include "runtime/stream/counters.h"

namespace ticktree::runtime {
namespace {

constexpr uint32_t kMostCompared = 5;
constexpr unsigned kFewestSlotBits = 4;
constexpr unsigned kMostSlotBits = 12;
static_assert(size_t{1} << kMostSlotBits <= StubArea::kLargestStubSlots);
constexpr unsigned kCounterShift = 48;
constexpr uintptr_t kEmptySlot = ~uintptr_t{0};  // Not 0, which a fiber may return to.
constexpr size_t kCountersAt = offsetof(format::Ring, words) +
                               (format::kRingWords - format::kCounterWords) * sizeof(format::Word);

// As the register field of an instruction.
enum class KeyPlace : uint8_t { kStack = 0, kCallSite = 6, kFunction = 7 };

struct Caller {
  uintptr_t key;
  uint32_t site;     // 0 once it is retired.
  uint32_t earlier;  // 1 + an index into `callers`.
  uint16_t counter;
};

struct CountingStub {
  KeyPlace key_place;
  uint32_t latest_caller;  // As `Caller::earlier`.
  uint32_t caller_count;
  unsigned bits;  // Of the hash, or 0.
  uint32_t multiplier;
  uintptr_t multiplier_at;
  uintptr_t code;
  uintptr_t* slots;

  size_t slot_count() const { return bits ? size_t{1} << bits : caller_count; }
  size_t hash(uintptr_t key) const {
    return static_cast<uint32_t>(key) * multiplier >> (32 - bits);
  }
};

Array<Caller> callers;
Array<CountingStub> counting_stubs;
Map<uint32_t> by_code;  // 1 + an index into `counting_stubs`.

// Calls `visit(caller, position)`, from the latest. Callers join as they turn hot, so the one at
// position 0 is likely the hottest.
template <typename Visit>
void for_each_caller(const CountingStub& stub, const Visit& visit) {
  uint32_t position = stub.caller_count;
  for (uint32_t at = stub.latest_caller; at; at = callers[at - 1].earlier)
    visit(callers[at - 1], --position);
}

void fill_slots(const CountingStub& stub) {
  for (size_t i = 0; i < stub.slot_count(); ++i) arch::store(stub.slots[i], kEmptySlot);
  for_each_caller(stub, [&stub](const Caller& caller, uint32_t position) {
    if (!caller.site) return;
    if (!stub.bits) return arch::store(stub.slots[position], caller.key);
    arch::store(stub.slots[stub.hash(caller.key)],
                caller.key ^ uintptr_t{caller.counter - 1U} << kCounterShift);
  });
}

bool keeps_keys_apart(const CountingStub& stub) {
  uint64_t taken[(size_t{1} << kMostSlotBits) / 64] = {};
  for (uint32_t at = stub.latest_caller; at; at = callers[at - 1].earlier) {
    const size_t slot = stub.hash(callers[at - 1].key);
    if (taken[slot / 64] >> slot % 64 & 1) return false;
    taken[slot / 64] |= uint64_t{1} << slot % 64;
  }
  return true;
}

// Keeps what it can of the stub's multiplier and size. False if the keys are too many.
bool choose_hash(CountingStub& stub) {
  constexpr int kTries = 64;
  for (stub.bits = stub.bits ? stub.bits : kFewestSlotBits; stub.bits <= kMostSlotBits;
       ++stub.bits) {
    for (int tried = 0; tried < kTries; ++tried) {
      stub.multiplier |= 1;
      if (keeps_keys_apart(stub)) return true;
      stub.multiplier = static_cast<uint32_t>(hash_of(stub.multiplier));
    }
  }
  return false;
}

void put_ring(Assembler& code, uintptr_t hook) {
  code.load_thread().put(0x4D, 0x8B, 0x5B, offsetof(Thread, ring));
  code.put(0x41, 0x83, 0x7B, offsetof(format::Ring, header.limit), 0);
  code.jump_if(Assembler::kEqual, hook);
}

void put_comparisons(Assembler& code, const CountingStub& stub, uintptr_t hook) {
  uint16_t counters[kMostCompared];
  for_each_caller(stub, [&](const Caller& caller, uint32_t at) { counters[at] = caller.counter; });
  const bool is_on_stack = stub.key_place == KeyPlace::kStack;
  if (is_on_stack) code.put(0x4C, 0x8B, 0x54, 0x24, 0x08);
  put_ring(code, hook);
  for (uint32_t i = 0; i < stub.caller_count; ++i) {
    if (is_on_stack) {
      code.put(0x4C, 0x3B, 0x15);
    } else {
      code.put(0x48, 0x3B, static_cast<uint8_t>(stub.key_place) << 3 | 5);
    }
    code.relative(reinterpret_cast<uintptr_t>(stub.slots + i)).put(0x75, 8);
    code.put(0x49, 0xFF, 0x83).put32(kCountersAt + (counters[i] - 1U) * sizeof(uint64_t)).put(0xC3);
  }
  code.put(0xE9).relative(hook);
}

void put_lookup(Assembler& code, CountingStub& stub, uintptr_t hook) {
  // An instruction that has the key as its source, and r10 as its destination.
  const auto put_on_key = [&](uint8_t prefix, uint8_t opcode) {
    if (stub.key_place == KeyPlace::kStack) {
      code.put(prefix, opcode, 0x54, 0x24, 0x08);
    } else {
      code.put(prefix, opcode, 0xD0 | static_cast<uint8_t>(stub.key_place));
    }
  };
  put_on_key(0x44, 0x69);
  stub.multiplier_at = code.here();
  code.put32(stub.multiplier).put(0x41, 0xC1, 0xEA, 32 - stub.bits);
  code.put(0x4C, 0x8D, 0x1D).relative(reinterpret_cast<uintptr_t>(stub.slots));
  code.put(0x4F, 0x8B, 0x14, 0xD3);
  put_on_key(0x4C, 0x33);
  code.put(0x49, 0xC1, 0xC2, 64 - kCounterShift);
  code.put(0x49, 0x81, 0xFA).put32(format::RingCounters::kMost);
  code.jump_if(Assembler::kAboveOrEqual, hook);
  put_ring(code, hook);
  code.put(0x4B, 0xFF, 0x84, 0xD3).put32(kCountersAt).put(0xC3);
}

// Gives the stub new code and slots.
bool generate(CountingStub& stub, const HookCall& call) {
  StubArea* const area = stub_area_for(call.start);
  const uintptr_t hook = area ? area->jump_to(call.hook) : 0;
  if (!hook) return false;
  stub.code = area->next_cell();
  stub.slots = area->take_slots(stub.slot_count());
  Assembler code(stub.code);
  if (stub.bits) {
    put_lookup(code, stub, hook);
  } else {
    put_comparisons(code, stub, hook);
  }
  return area->add(code);
}

}  // namespace

uintptr_t add_counting_stub(uintptr_t stub, const HookCall& call, const Site& site) {
  const KeyPlace key_place = !site.function             ? KeyPlace::kStack
                             : site.flags & kOpensFrame ? KeyPlace::kCallSite
                                                        : KeyPlace::kFunction;
  const uintptr_t key = key_place == KeyPlace::kFunction ? site.function : site.key;
  const uint32_t* const known = stub ? by_code.find(hash_of(stub)) : nullptr;
  if (stub && !known) return 0;
  const CountingStub before =
      known ? counting_stubs[*known - 1] : CountingStub{.key_place = key_place};
  bool has_key = false;
  for_each_caller(
      before, [&](const Caller& caller, uint32_t /*position*/) { has_key |= caller.key == key; });
  if (has_key) return stub;
  if (before.key_place != key_place ||
      !callers.push({key, site.id, before.latest_caller, site.counter}))
    return 0;

  CountingStub after = before;
  after.latest_caller = static_cast<uint32_t>(callers.size());
  if (++after.caller_count > kMostCompared && !choose_hash(after)) return 0;
  if (before.bits && after.bits == before.bits) {
    if (after.multiplier != before.multiplier &&
        !Assembler(after.multiplier_at).put32(after.multiplier).write())
      return 0;
    counting_stubs[*known - 1] = after;
  } else {
    // The old one stays on the list, since a thread may be about to run it.
    uint32_t* const entry = generate(after, call) ? by_code.at(hash_of(after.code)) : nullptr;
    if (!entry || !counting_stubs.push(after)) return 0;
    *entry = static_cast<uint32_t>(counting_stubs.size());
  }
  fill_slots(after);
  return after.code;
}

void forget_stubs() {
  callers.release();
  counting_stubs.release();
  by_code.clear();
  recycle_stub_areas();
}

void retire_stubs_of_host(uint32_t host) {
  for (Caller& caller : callers) {
    if (caller.site && site_facts[caller.site].host == host) caller.site = 0;
  }
  arm_stubs();
}

void arm_stubs() {
  for (const CountingStub& stub : counting_stubs) fill_slots(stub);
}

}  // namespace ticktree::runtime
