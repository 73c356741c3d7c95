#include "runtime/features/sampling/places.h"

#include "runtime/base/containers.h"
#include "runtime/base/settings.h"
#include "runtime/hooks/code_edit.h"
#include "runtime/output/journal.h"
#include "runtime/sites/modules.h"
#include "runtime/unwind/rules.h"
#include "trace/format/events.h"

namespace ticktree::runtime {
namespace {

constexpr uint32_t kNoRoom = ~0U;

Map<uint32_t> places;  // By module and address.
Map<uint32_t> stacks;  // By parent and place.
uint32_t next_place = format::kFirstPlace;
uint32_t next_stack = format::kFirstStack;

// The journal is never overwritten, so it must stay a small part of a bounded recording.
uint32_t id_limit() {
  constexpr uint64_t kBytesPerId = 256;
  const uint64_t ids = settings.max_size / kBytesPerId;
  return ids < format::kSampleIdLimit ? static_cast<uint32_t>(ids)
                                      : uint32_t{format::kSampleIdLimit};
}

// `is_call` says that the address is the last byte of a call, and not the start of an instruction.
uint32_t find_place(uintptr_t address, bool is_call) {
  const Module module = module_at(address);
  const uint64_t key = hash_of(module.id, address - module.bias);
  const uint32_t* const known = places.find(key);
  if (known) return *known;
  if (next_place >= id_limit())
    return is_profilers_code(address) ? format::kProfilerPlace : format::kNoPlace;
  uint32_t* const entry = places.at(key);
  if (!entry) return format::kNoPlace;
  if (is_profilers_code(address) || (!is_call && module.id && hook_behind(address)))
    return *entry = format::kProfilerPlace;
  const uintptr_t function = function_of_place(address);
  JournalRecord(format::RecordType::kPlace)
      .out.numbers(next_place, module.id, address - module.bias,
                   function ? function - module.bias : 0);
  return *entry = next_place++;
}

// 0 past the limit.
uint32_t find_stack(uint32_t parent, uint32_t place, uint32_t limit) {
  const uint64_t key = hash_of(parent, place);
  if (const uint32_t* known = stacks.find(key)) return *known;
  uint32_t* const entry = next_stack < limit ? stacks.at(key) : nullptr;
  if (!entry) return 0;
  JournalRecord(format::RecordType::kStack).out.numbers(next_stack, parent, place);
  return *entry = next_stack++;
}

// kNoRoom past the limit. Direct recursion counts once.
uint32_t find_whole_stack(const uintptr_t* frames, size_t count, uint32_t stack,
                          bool is_by_function, uint32_t limit) {
  for (size_t i = count; i--;) {
    const uintptr_t function = learn_rule(frames[i]).function;
    // The outermost is the recorded frame, which stands for no other call.
    if (function && i && i + 1 < count && learn_rule(frames[i - 1]).function == function) continue;
    const uint32_t place = find_place(is_by_function && function ? function : frames[i] - 1, true);
    if (place != format::kProfilerPlace && !(stack = find_stack(stack, place, limit)))
      return kNoRoom;
  }
  return stack;
}

}  // namespace

void forget_places() {
  places.clear();
  stacks.clear();
  next_place = format::kFirstPlace;
  next_stack = format::kFirstStack;
}

uint32_t place_id(uintptr_t address) { return find_place(address, false); }

uint32_t stack_id(const uintptr_t* frames, size_t count, bool is_cut) {
  // Once half the ids are gone, new stacks keep their functions and lose their lines.
  const uint32_t root = is_cut ? uint32_t{format::kCutStack} : 0;
  uint32_t stack = find_whole_stack(frames, count, root, false, id_limit() / 2);
  if (stack == kNoRoom) stack = find_whole_stack(frames, count, root, true, id_limit());
  if (stack != kNoRoom) return stack;
  runtime::count(Diagnostic::kShortenedSamples);
  return format::kCutStack;
}

}  // namespace ticktree::runtime
