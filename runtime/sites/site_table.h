// The table that the hooks look their sites up in. A site is one place that calls the runtime, with
// what has been learned about it. Lookups take no lock: entries never move, and a table that has
// been outgrown stays readable.
#pragma once

#include "runtime/base/state.h"

namespace ticktree::runtime {

// One call into the runtime.
struct Call {
  arch::Registers at;
  uintptr_t key;       // An entry's call site, a name's identity, or one of the keys below.
  uintptr_t function;  // 0 if the hook is not told.
};

constexpr uintptr_t kExitKey = 1;
constexpr unsigned kKindShift = 56;  // Above any address, a name's key has its SiteKind.

enum SiteFlag : uint16_t {
  kPlain = 1,        // No rule names it, so it is dropped where collection is off.
  kMuted = 2,        // Counted, but not timed.
  kOpensFrame = 4,   // The entry of a real function, and not of a body inlined into one.
  kRoams = 8,        // Its nearest recorded caller is not always at one distance.
  kUnloadable = 16,  // In a module that dlclose could take away.
  kGuessed = 32,     // The rule comes from a search of the stack.
  kHidden = 64,      // Dropped everywhere.
  kRegion = 128,
  kWarming = 256,    // Dropped, and counting its hits: once hot, it gets a counter or is patched.
  kWatched = 512,    // Inlined, so its exits are all looked up, to see which are shared.
  kEntry = 1024,     // Of a function, an import or a wait.
  kIndirect = 2048,  // Its caller may be muted, so each call is unwound to the frame on top.
  kCountedBySite = 4096,  // Muted, and only ever called by one function: its calls need no path.
  kWasOpen = 8192,        // Of a frame alone: it was entered while the hooks were silent.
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
  int16_t hits;          // While kWarming.
  uint16_t counter;      // If kCountedBySite: 1 + the index of its ring counter, or 0.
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

// The rest is protected, and but for the first under the sites lock.

bool open_site_table();

// The table's copy of the site. If the table is full, that is `overflow`.
Site& insert_site(const Site& site, Site& overflow);

// Drops the sites that lie in this code, or are called from it.
void forget_sites(uintptr_t start, uintptr_t end);

void empty_site_table();

// Every entry of the table, used or not.
struct SiteEntries {
  Site* first;
  Site* last;
  Site* begin() const { return first; }
  Site* end() const { return last; }
};
SiteEntries site_entries();

}  // namespace ticktree::runtime
