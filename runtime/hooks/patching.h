// Takes the hook calls of muted functions out of the program's code. Protected.
//
// A thread only patches code that it is running, which therefore cannot be unloaded under it. Any
// subset of sites may be patched: an exit with no entry is ignored, and an entry with no exit is
// repaired.
#pragma once

#include "runtime/hooks/code_edit.h"
#include "runtime/stream/thread.h"

namespace ticktree::runtime {

// A dropped call comes here once it has passed its site this often.
constexpr int32_t kHitsBeforePatching = 64;

// False if the site has had its turn, or if nothing is patched in this process.
TICKTREE_ALWAYS_INLINE bool is_due_for_patching(Site& site) {
  if (!(site.flags & kPatchable)) return false;
  // Threads may lose each other's hits, which only puts the patch off.
  arch::store(site.hits, arch::load(site.hits) + 1);
  return site.hits >= kHitsBeforePatching;
}

void patch_site(Site& site, const Call& call, bool is_tail);

// Compilers let several inlined functions share an exit. So when a function turns up that is not
// dropped, the exits around it are put back until it has shown which are its own.
void restore_inlined_exits(const Call& call);
void note_exit_of(uintptr_t function);
void note_missed_exit_of(uintptr_t function);  // Its thread may have stalled for too long.

// Whether the hook is one of ours. Defined beside the hooks.
bool is_hook(uintptr_t address);

}  // namespace ticktree::runtime
