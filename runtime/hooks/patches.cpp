#include "runtime/hooks/patches.h"

#include "runtime/base/debug_log.h"
#include "runtime/base/state.h"
#include "runtime/sites/modules.h"

namespace ticktree::runtime {
namespace {

Array<Patch> patches;
Map<size_t> by_end;  // 1 + an index, by the end of the instruction.
bool code_is_sealed;

}  // namespace

bool Patch::is_in_place() const {
  if (!edit.address || (fingerprint && os::fingerprint_at(edit.address) != fingerprint))
    return false;
  // The same module may have been loaded afresh.
  const Text now = {reinterpret_cast<const char*>(edit.address), edit.size};
  return now == Text{reinterpret_cast<const char*>(edit.bytes), edit.size};
}

bool apply_patch(Patch patch) {
  if (!patch.edit.address || code_is_sealed) return false;
  const Module module = module_at(patch.edit.address);
  patch.fingerprint = module.is_permanent ? 0 : module.fingerprint;
  arch::copy_bytes(patch.original, reinterpret_cast<const void*>(patch.edit.address),
                   patch.edit.size);
  // Each instruction has one record, however often it is patched.
  size_t* const known = by_end.at(hash_of(patch.call.start + patch.call.size));
  if (!known || (!*known && !patches.push({}))) return false;
  if (!*known) *known = patches.size();
  if (const Patch& earlier = patches[*known - 1]; earlier.is_in_place())
    arch::copy_bytes(patch.original, earlier.original, sizeof patch.original);
  code_is_sealed = !os::write_code(patch.edit.address, patch.edit.bytes, patch.edit.size);
  if (code_is_sealed) {
    flag(Diagnostic::kCodeNotWritable);
    DebugLog() << "the code at " << Hex{patch.edit.address} << " cannot be written";
    return false;
  }
  patches[*known - 1] = patch;
  return true;
}

const Patch* patch_before(uintptr_t return_address) {
  const size_t* const known = by_end.at(hash_of(return_address));
  return known && *known && patches[*known - 1].is_in_place() ? &patches[*known - 1] : nullptr;
}

size_t undo_patches(uintptr_t running, bool (*is_chosen)(const Patch&, const void*),
                    const void* context) {
  const uint32_t held = running ? module_at(running).fingerprint : 0;
  size_t undone = 0;
  // Exits first, so that a call which is timed from its entry also finds its end.
  for (int pass = 0; pass < 2; ++pass) {
    for (Patch& patch : patches) {
      if (patch.is_exit == (pass == 1) || !patch.edit.address || !is_chosen(patch, context) ||
          (patch.fingerprint && patch.fingerprint != held) || !patch.is_in_place())
        continue;
      if (!os::write_code(patch.edit.address, patch.original, patch.edit.size)) continue;
      patch.edit.address = 0;
      ++undone;
    }
  }
  return undone;
}

}  // namespace ticktree::runtime
