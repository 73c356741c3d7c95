#include "runtime/hooks/silence.h"

#include "runtime/base/debug_log.h"
#include "runtime/base/settings.h"
#include "runtime/hooks/patches.h"
#include "runtime/hooks/protected.h"
#include "runtime/hooks/stubs.h"

namespace ticktree::runtime {
namespace {

// A patch costs as much as some hundred silent hooks.
constexpr uint16_t kHitsBeforeSkipping = 128;
constexpr unsigned kHitBits = 13;

struct Skipped {
  uintptr_t address;
  uint8_t original;
};

struct Hit {
  uintptr_t pc;
  uintptr_t jumped_from;
  uint16_t& count;
};

bool is_skipping;
// By a hash of the site. Sites that share a count are only patched sooner. After a failure it runs
// on, so that the next try is 65,536 hits away.
uint16_t hits[size_t{1} << kHitBits];
Array<Skipped> skipped;
alignas(16) char work_stack[32U << 10];  // Under the sites lock.

bool write(const CodeEdit& edit) {
  if (!edit.address) return false;
  if (os::write_code(edit.address, edit.bytes, edit.size)) return true;
  DebugLog() << "the code at " << Hex{edit.address} << " cannot be written, so silent hooks stay";
  arch::store(is_skipping, false);
  return false;
}

bool skip(const HookCall& call) {
  os::LoadedModule module;
  if (!call.start || !os::find_module(call.start, module)) return false;
  if (silence == kOff) return write(skip_edit(call));
  if (!module.is_permanent) {
    const uintptr_t gate_stub = call.hook ? make_gate(call) : 0;
    return gate_stub && write(redirect_edit(call, gate_stub));
  }
  // Noted first: a fork may come in between, and its child has to find every change.
  return skipped.push({call.start, *reinterpret_cast<const uint8_t*>(call.start)}) &&
         write(skip_edit(call));
}

// The call that returns to `pc`. If it goes through a muted function's stub, it names no hook.
HookCall call_before(uintptr_t pc) {
  const HookCall call = hook_call_before(pc);
  if (call.start) return call;
  const Patch* const patch = patch_before(pc);
  return patch && patch->stub ? HookCall{pc - 5, 0, 5, false} : HookCall{};
}

bool skip_jumps(uintptr_t function) {
  os::CodeRange code = {};
  os::frame_rule(function + 1, code);
  bool has_skipped = false;
  for (uintptr_t at = code.start; code.start == function && at < code.end; ++at)
    has_skipped |= skip(hook_jump_at(at, code.end));
  return has_skipped;
}

void skip_hit(void* argument) {
  const Hit& hit = *static_cast<const Hit*>(argument);
  if (hit.jumped_from ? skip_jumps(hit.jumped_from) : skip(call_before(hit.pc)))
    arch::store(hit.count, 0);
}

void skip_on_own_stack(void* hit) {
  const Lock lock(gate.sites_lock);
  if (!is_skipping) return;
  Thread* const thread = this_thread;
  this_thread = &ignored_thread;
  ticktree_call_on_stack(hit, skip_hit, work_stack + sizeof work_stack);
  this_thread = thread;
}

}  // namespace

void pass_silently(uintptr_t pc, uintptr_t jumped_from) {
  // The child of a paused process gets its own trace, through which it can be resumed.
  if (!arch::load(gate.started) && !is_dormant()) return protect([](Thread& /*thread*/) {});
  if (!arch::load(is_skipping)) return;
  uint16_t& count = hits[(jumped_from ? jumped_from : pc) * kSiteMultiplier >> (64 - kHitBits)];
  const auto seen = static_cast<uint16_t>(arch::load(count) + 1);
  arch::store(count, seen);
  if (seen != kHitsBeforeSkipping || this_thread == &ignored_thread || this_thread->is_calibrating)
    return;
  Hit hit = {pc, jumped_from, count};
  os::call_protected(skip_on_own_stack, &hit, nullptr);
}

void begin_skipping() {
  const Lock lock(gate.sites_lock);
  set_gates(false);
  arch::zero_bytes(hits, sizeof hits);
  arch::store(is_skipping, settings.may_patch);
}

#ifndef _WIN32
size_t end_skipping() {
  constexpr uintptr_t kCodePage = 4096;
  const Lock lock(gate.sites_lock);
  arch::store(is_skipping, false);
  const size_t failed_gates = set_gates(true);
  size_t failed_calls = 0;
  // A thread of the program waits for this, so each page's protection changes only twice.
  Map<uintptr_t> writable;
  for (const Skipped& call : skipped) {
    uintptr_t* const page = writable.at(hash_of(call.address / kCodePage));
    if (page && !*page && os::set_code_writable(call.address, true)) *page = call.address;
    auto& opcode = *reinterpret_cast<uint8_t*>(call.address);
    if (page && *page) arch::store(opcode, call.original);
    if (opcode != call.original) skipped[failed_calls++] = call;
  }
  writable.for_each([](uintptr_t address) {
    if (address) os::set_code_writable(address, false);
  });
  writable.clear();
  DebugLog() << "put back " << uint64_t{skipped.size() - failed_calls} << " calls of hooks";
  skipped.shrink_to(failed_calls);
  return failed_gates + failed_calls;
}
#endif

EntryHook find_entry_hook(uintptr_t code_start) {
  constexpr uintptr_t kLongestPrologue = 1024;
  os::CodeRange code = {};
  os::frame_rule(code_start + 1, code);
  for (uintptr_t at = code_start; at < code.end && at < code_start + kLongestPrologue; ++at) {
    const HookCall call = hook_call_at(at, code.end);
    if (!call.start) continue;
    // The cold part of a function has its exits, and not its entry.
    const HookKind kind = kind_of_hook(call.hook);
    if (kind == HookKind::kExit) break;
    return {call.start + call.size, kind == HookKind::kBareEntry ? 0 : code_start};
  }
  return {};
}

}  // namespace ticktree::runtime
