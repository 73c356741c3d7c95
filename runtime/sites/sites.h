// Finds out what each new site stands for, gives it an id and writes that to the journal.
#pragma once

#include "runtime/sites/facts.h"
#include "trace/format/fields.h"
#include "trace/format/journal.h"

namespace ticktree::runtime {

// What a site is, for when it has to be learned.
struct SiteRequest {
  enum Role { kOfEntry, kNamed, kAnonymous };
  Role role;
  format::SiteKind kind;  // If kNamed.
  format::Text name;      // Likewise.
  uintptr_t open_cfa;     // If kOfEntry: the innermost open frame's.
};

// The rest is protected.

bool open_sites();
void forget_all_sites();  // With their ids and modules, while nothing is recorded.

// Finds or makes the call's site. If the table is full, the result is `overflow`, filled in.
Site& learn_site(const Call& call, const SiteRequest& request, Site& overflow);

// For calibration: a site that is in no journal.
Site& learn_probe_site(const Call& call, Site& overflow);

// The id of a site that no hook looks up. Under the sites lock.
uint32_t define_site(const format::Site& site, format::Text name);

// The site for calls of `site` that reach it through the chain of frames `via`. Under the sites
// lock.
uint32_t define_indirect_site(const Call& call, const Site& site, uint32_t via);

// How a function calls its entry hook.
struct EntryHook {
  uintptr_t pc;        // The return address; 0 if it has no such call.
  uintptr_t identity;  // As in Call::function.
};

// The function whose code starts here, and how it was last entered. Null if no hook has told of
// one. Under the sites lock.
struct KnownFunction {
  uint32_t first;
  uintptr_t entry_pc;
  uintptr_t identity;  // As in Call::function.
};
const KnownFunction* function_at(uintptr_t code_start);

// The address by which readers know the function that a call returns into, even with no symbols:
// the one in its sites, or else the start of its code. 0 if unknown. Under the sites lock.
uintptr_t address_of_function(uintptr_t return_address);

// For an exit whose entry left no frame: marks it as dropped too, if its function is.
void drop_exit_with_entry(Site& exit);
// Whether the call's instruction may serve a function that is not dropped. Under the sites lock.
bool is_needed_by_another(const Call& call, bool (*is_open)(uint32_t first_site));

}  // namespace ticktree::runtime
