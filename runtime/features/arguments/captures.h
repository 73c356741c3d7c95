// Finds what the plan says of a hook or an import, and reads those values; see
// trace/format/captures.h.
#pragma once

#include "runtime/base/memo.h"
#include "runtime/features/arguments/host_memory.h"
#include "runtime/sites/foreign.h"
#include "trace/format/captures.h"

// The hooks' assembly reads these two: whether the plan has any captures, and for which hooks.
extern "C" TICKTREE_HIDDEN uint8_t ticktree_has_captures;
extern "C" TICKTREE_HIDDEN uint8_t ticktree_hook_filter[ticktree::format::kHookFilterSize];

namespace ticktree::runtime {

// Most values are all of a register or its low bits, and need none of the general evaluation.
struct QuickReading {
  enum Shortcut : uint8_t { kNone, kSigned, kUnsigned, kCString };

  Shortcut shortcut;
  uint8_t base;
  uint8_t spare_bits;
  format::Reading general;
};

struct Capture {
  const QuickReading* readings;  // Null if nothing is wanted here.
  uint32_t count;
  uint32_t layout;
};

// The program's, by format::Register.
struct SavedRegisters {
  uint64_t values[format::kRegisterCount];
};

// After each `load_plan`. Protected.
void load_captures();
void stop_capturing();  // Until then.

// By a hook's return address. An import's are by its Foreign's address, and one more for its exit.
extern TICKTREE_HIDDEN Memo<Capture> known_captures;

// These go protected.
Capture learn_hook_capture(uintptr_t pc, bool is_exit, uintptr_t caller, HookShape shape);
Capture learn_import_capture(const Foreign& foreign, bool is_exit, uintptr_t caller);

void read_any_value(const format::Reading& reading, const SavedRegisters& registers,
                    HostMemory& memory, format::PayloadWriter& out);

// Fills the payload, and finishes it.
TICKTREE_ALWAYS_INLINE void read_values(const Capture& capture, const SavedRegisters& registers,
                                        HostMemory& memory, format::PayloadWriter& out) {
  const QuickReading* const end = capture.readings + capture.count;
  for (const QuickReading* reading = capture.readings; reading != end; ++reading) {
    const unsigned spare = reading->spare_bits;
    const uint64_t high = registers.values[reading->base] << spare;
    if (reading->shortcut == QuickReading::kSigned) {
      out.number(static_cast<uint64_t>(static_cast<int64_t>(high) >> spare));
    } else if (reading->shortcut == QuickReading::kUnsigned) {
      out.number(high >> spare);
    } else if (reading->shortcut != QuickReading::kCString ||
               !memory.try_add_short_string(high, out)) {
      read_any_value(reading->general, registers, memory, out);
    }
  }
  out.finish();
  memory.record_time_taken();
}

}  // namespace ticktree::runtime
