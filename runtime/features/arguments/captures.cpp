#include "runtime/features/arguments/captures.h"

#include "runtime/hooks/protected.h"
#include "runtime/os/text.h"
#include "runtime/output/journal.h"
#include "runtime/sites/modules.h"
#include "runtime/sites/plan.h"
#include "trace/format/glob.h"

uint8_t ticktree_has_captures;
uint8_t ticktree_hook_filter[ticktree::format::kHookFilterSize];

namespace ticktree::runtime {
namespace {

using format::FieldReader;
using format::Location;
using format::Reading;

struct PlannedLayout {
  Text bytes;
  uint32_t id;  // 0 until it is in the journal.
};

Array<PlannedLayout> planned_layouts;
uint32_t last_layout_id;
Text planned_imports;

// Readings are never moved or released, since hooks use them without a lock. A later plan writes
// over them.
Array<QuickReading*> reading_blocks;
size_t readings_taken;

QuickReading* allocate_readings(size_t count) {
  constexpr size_t kPerBlock = 512;
  const size_t left = kPerBlock - readings_taken % kPerBlock;
  const size_t first = readings_taken + (left < count ? left : 0);
  if (first / kPerBlock == reading_blocks.size()) {
    auto* const block =
        static_cast<QuickReading*>(os::Memory::allocate_for_good(kPerBlock * sizeof(QuickReading)));
    if (!block || !reading_blocks.push(block)) return nullptr;
  }
  readings_taken = first + count;
  return reading_blocks[first / kPerBlock] + first % kPerBlock;
}

QuickReading with_shortcut(const Reading& reading) {
  const Location& value = reading.value;
  QuickReading quick = {QuickReading::kNone, value.base, static_cast<uint8_t>(64 - value.bits),
                        reading};
  if (value.loads || value.addend || value.shift) return quick;
  if (reading.kind == Reading::kNumber)
    quick.shortcut = value.is_signed ? QuickReading::kSigned : QuickReading::kUnsigned;
  if (reading.kind == Reading::kCString && value.bits == 64 &&
      reading.size.base == format::kZeroRegister && !reading.size.loads &&
      reading.size.addend == -1)
    quick.shortcut = QuickReading::kCString;
  return quick;
}

Capture decode_capture(Text bytes) {
  FieldReader in(bytes.data, bytes.size);
  const uint32_t index = in.number32();
  const uint32_t count = in.number32();
  if (!count || count > format::kMaxItems || index >= planned_layouts.size()) return {};
  QuickReading* const readings = allocate_readings(count);
  if (!readings) return {};
  for (uint32_t i = 0; i < count; ++i) readings[i] = with_shortcut(Reading::decode(in));
  PlannedLayout& layout = planned_layouts[index];
  if (!layout.id) {
    JournalRecord record(format::RecordType::kLayout);
    record.out.number(layout.id = ++last_layout_id);
    record.out.text(layout.bytes);
  }
  return {readings, count, layout.id};
}

// `find` gives the capture's bytes, or none.
template <typename Find>
Capture learn_capture(uintptr_t key, uintptr_t caller, HookShape shape, const Find& find) {
  Capture capture = {};
  protect(shape, [&](const Thread& thread) {
    if (thread.is_calibrating) return;
    const Lock lock(gate.sites_lock);
    capture = decode_capture(find());
    if (capture.readings) learn_stable_memory(key);
    if (capture.readings) learn_stable_memory(caller);
    known_captures.put(key, capture);
  });
  return capture;
}

TICKTREE_ALWAYS_INLINE bool evaluate(const Location& location, const SavedRegisters& registers,
                                     HostMemory& memory, uint64_t& number) {
  number = registers.values[location.base];
  for (unsigned i = 0; i < location.loads; ++i) {
    const size_t size = i + 1 == location.loads ? location.last_size : sizeof(uintptr_t);
    if (!memory.load(number + location.offsets[i], size, number)) return false;
  }
  const unsigned spare = 64 - location.bits;
  number = (number + location.addend) >> location.shift << spare;
  number = location.is_signed ? static_cast<uint64_t>(static_cast<int64_t>(number) >> spare)
                              : number >> spare;
  return true;
}

// The lowest bit tells {capacity, size, data} from a size in one byte with the text behind it.
TICKTREE_NOINLINE void add_libcxx_string(uintptr_t object, HostMemory& memory,
                                         format::PayloadWriter& out) {
  uint64_t first = 0;
  uint64_t size = 0;
  uint64_t data = 0;
  if (!memory.load(object, 1, first)) return out.tag(format::kUnknownItem);
  if (first % 2 == 0) return memory.add_counted_text(object + 1, first / 2, out);
  if (!memory.load(object + 8, 8, size) || !memory.load(object + 16, 8, data))
    return out.tag(format::kUnknownItem);
  memory.add_counted_text(data, size, out);
}

}  // namespace

Memo<Capture> known_captures;

void stop_capturing() { arch::store(ticktree_has_captures, 0); }

void load_captures() {
  stop_capturing();
  known_captures.clear();
  readings_taken = last_layout_id = 0;
  planned_layouts.shrink_to(0);
  arch::zero_bytes(ticktree_hook_filter, sizeof ticktree_hook_filter);
  const Text plan = planned_arguments();
  FieldReader in(plan.data, plan.size);
  for (size_t count = in.count(); count; --count)
    ticktree_hook_filter[in.number() % format::kHookFilterSize] = 1;
  for (size_t count = in.count(); count; --count) {
    if (!planned_layouts.push({in.text(), 0})) return;
  }
  planned_imports = {plan.data + plan.size - in.left(), in.left()};
  arch::store(ticktree_has_captures, planned_layouts.size() != 0);
}

Capture learn_hook_capture(uintptr_t pc, bool is_exit, uintptr_t caller, HookShape shape) {
  return learn_capture(pc, caller, shape, [pc, is_exit] {
    const Module module = module_at(pc);
    // Another module could take this one's addresses, and would then get its captures.
    const Text all = module.is_permanent ? planned_captures(module.plan) : Text{};
    for (FieldReader in(all.data, all.size); in.left();) {
      const uint64_t key = in.number();
      if (const Text bytes = in.text(); key == 2 * (pc - module.bias) + is_exit) return bytes;
    }
    return Text{};
  });
}

Capture learn_import_capture(const Foreign& foreign, bool is_exit, uintptr_t caller) {
  const uintptr_t key = reinterpret_cast<uintptr_t>(&foreign) + is_exit;
  return learn_capture(key, caller, HookShape::kArguments, [&] {
    FieldReader in(planned_imports.data, planned_imports.size);
    for (size_t count = in.count(); count; --count) {
      const Text glob = in.text();
      const Text on_entry = in.text();
      const Text on_exit = in.text();
      if (format::matches_glob(glob, text_of(foreign.name))) return is_exit ? on_exit : on_entry;
    }
    return Text{};
  });
}

void read_any_value(const Reading& reading, const SavedRegisters& registers, HostMemory& memory,
                    format::PayloadWriter& out) {
  uint64_t value = 0;
  uint64_t size = 0;
  if (reading.kind == Reading::kUnknown || !evaluate(reading.value, registers, memory, value)) {
    out.tag(format::kUnknownItem);
  } else if (reading.kind == Reading::kNumber) {
    out.number(value);
  } else if (reading.kind == Reading::kLibcxxString) {
    add_libcxx_string(value, memory, out);
  } else if (const bool has_size = evaluate(reading.size, registers, memory, size);
             has_size && reading.kind == Reading::kCString) {
    memory.add_c_string(value, size, out);
  } else {
    has_size ? memory.add_counted_text(value, size, out) : out.tag(format::kUnknownItem);
  }
}

}  // namespace ticktree::runtime
