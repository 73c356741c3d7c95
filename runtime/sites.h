// What the runtime has learned about each place that calls it. Lookups take no lock: entries never
// move, and a table that has been outgrown stays readable.
#pragma once

#include "runtime/frame_rule.h"
#include "runtime/process.h"
#include "trace/format/fields.h"
#include "trace/format/journal.h"

namespace ticktree::runtime {

// One call into the runtime.
struct Call {
  arch::Registers at;
  uintptr_t key;       // An entry's call site, a name's identity, or one of the keys below.
  uintptr_t function;  // 0 if the hook is not told.
};

constexpr uintptr_t kExitKey = 1;
constexpr unsigned kKindShift = 56;  // Above any address, a name's key has its SiteKind.
constexpr uintptr_t kRuleKey = 2;    // Only the frame rule is wanted.

enum SiteFlag : uint16_t {
  kPlain = 1,        // No rule names it, so it is dropped where collection is off.
  kMuted = 2,        // Counted, but not timed.
  kOpensFrame = 4,   // The entry of a real function, and not of a body inlined into one.
  kRoams = 8,        // Its nearest recorded caller is not always at one distance.
  kUnloadable = 16,  // In a module that dlclose could take away.
  kGuessed = 32,     // The rule comes from a search of the stack.
  kHidden = 64,      // Dropped everywhere.
  kRegion = 128,
  kPatchable = 256,  // Muted or hidden, and its call may be taken out of the code.
  kWatched = 512,    // Inlined, so its exits are all looked up, to see which are shared.
};

constexpr uint16_t kDropped = kMuted | kHidden;

constexpr uintptr_t kNoDistance = uintptr_t{1} << (sizeof(uintptr_t) * 8 - 1);

struct alignas(64) Site {
  uintptr_t pc;  // Written last.
  uintptr_t key;
  uintptr_t function;
  // From this site's CFA to the key of the frame that it is called under. While that holds, no
  // frame has been skipped and no stack switched, and the hook need check nothing else.
  uintptr_t parent_distance;
  uint32_t fingerprint;  // Of the module, if kUnloadable.
  int32_t hits;          // While kPatchable.
  FrameRule rule;
  uint32_t id;
  uint16_t flags;
  uint16_t ignores;  // The flags of the sites that are dropped beneath this one.
};

// The table's address, with the hash's shift in the low six bits so that both change at once.
extern TICKTREE_HIDDEN uintptr_t site_table;

constexpr uint64_t kSiteMultiplier = 0x9E3779B97F4A7C15;

TICKTREE_ALWAYS_INLINE size_t site_index(uintptr_t pc, uintptr_t key, uintptr_t table) {
  return static_cast<size_t>((uint64_t{pc} + key * 3) * kSiteMultiplier >> (table & 63));
}

// A table ends in spare entries, the last of which stays empty.
TICKTREE_ALWAYS_INLINE Site* find_site(uintptr_t pc, uintptr_t key, uintptr_t function) {
  const uintptr_t table = arch::load(site_table);
  for (Site* site = reinterpret_cast<Site*>(table & ~uintptr_t{63}) + site_index(pc, key, table);;
       ++site) {
    const uintptr_t found = arch::load(site->pc);
    if (found == pc && site->key == key && site->function == function) [[likely]]
      return site;
    if (!found) return nullptr;
  }
}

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

FrameRule rule_at(uintptr_t return_address);

// Mutes these functions, by their first sites, but for those that a rule names.
void mute_functions(const uint32_t* first, const uint32_t* end);
// For an exit whose entry left no frame: marks it as dropped too, if its function is.
void drop_exit_with_entry(Site& exit);
// Whether the call's instruction may serve a function that is not dropped. Under the sites lock.
bool is_needed_by_another(const Call& call);

void forget_sites(uintptr_t start, uintptr_t end);  // Under the sites lock.

// By id, for folding. Ids below `site_count` are valid, and what they stand for never changes.
uint32_t site_count();
uint32_t first_site_of(uint32_t id);
bool keeps_slowest(uint32_t id);
bool is_muted(uint32_t id);

}  // namespace ticktree::runtime
