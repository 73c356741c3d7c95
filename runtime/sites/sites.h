// Finds out what each new site stands for, gives it an id and writes that to the journal.
#pragma once

#include "runtime/sites/site_table.h"
#include "trace/format/fields.h"
#include "trace/format/journal.h"

namespace ticktree::runtime {

// What a site is, for when it has to be learned.
struct SiteRequest {
  enum Role { kEntry, kNamed, kAnonymous };
  Role role;
  format::SiteKind kind;  // If kNamed.
  format::Text name;      // Likewise.
  uintptr_t open_cfa;     // If kEntry: the innermost open frame's.
};

// The rest is protected.

bool open_sites();

// Finds or makes the call's site. If the table is full, the result is `overflow`, filled in.
Site& learn_site(const Call& call, const SiteRequest& request, Site& overflow);

// For calibration: a site that is in no journal.
Site& learn_probe_site(const Call& call, Site& overflow);

// The id of a site that no hook looks up. Under the sites lock.
uint32_t define_site(const format::Site& site, format::Text name);

// Mutes these functions, by their first sites, but for those that a rule names.
void mute_functions(const uint32_t* first, const uint32_t* end);
// For an exit whose entry left no frame: marks it as dropped too, if its function is.
void drop_exit_with_entry(Site& exit);
// Whether the call's instruction may serve a function that is not dropped. Under the sites lock.
bool is_needed_by_another(const Call& call, bool (*is_open)(uint32_t first_site));

// By id, for folding. Ids below `site_count` are valid, and what they stand for never changes.
uint32_t site_count();
uint32_t first_site_of(uint32_t id);
bool keeps_slowest(uint32_t id);
bool is_muted(uint32_t id);

}  // namespace ticktree::runtime
