// What is known of each site id, and of each function by its first site. The flags that the hooks
// read in the site table are derived from these.
#pragma once

#include "runtime/sites/site_table.h"
#include "trace/format/events.h"
#include "trace/format/fields.h"
#include "trace/format/journal.h"

namespace ticktree::runtime {

struct SiteFacts {
  enum Mark : uint16_t {
    kKeepsSlowest = 1,
    kIsIndirect = 2,  // See format::Site.
    // The rest are marks on a function's first site.
    kIsMuted = 4,
    kWasMuted = 8,  // Even once it is timed again, calls from before may be open with no frame.
    kIsHidden = 16,
    kExempt = 32,         // Never muted: a rule names it, or it is a region or wait, or has markup.
    kHasRegions = 64,     // So what its code calls is not always directly beneath it.
    kHasMutedBody = 128,  // A function that is inlined into it is, or was, muted.
  };

  uint32_t first;
  uint32_t host;  // See format::Site.
  uint16_t marks;
  uint16_t counter;  // As in Site.
};

// By id. It grows a block at a time, so that nothing ever moves under a reader.
struct SiteFactsTable {
  static constexpr uint32_t kBlock = 4096;
  SiteFacts* blocks[format::kSiteLimit / kBlock];

  SiteFacts& operator[](uint32_t id) const { return blocks[id / kBlock][id % kBlock]; }
};
extern TICKTREE_HIDDEN SiteFactsTable site_facts;

inline uint32_t first_site_of(uint32_t id) {
  return id < format::kFirstRealSite ? id : site_facts[id].first;
}
inline bool function_has(uint32_t id, uint16_t marks) {
  return site_facts[first_site_of(id)].marks & marks;
}
inline bool is_muted(uint32_t id) { return function_has(id, SiteFacts::kIsMuted); }

// Ids below this are valid, and what they stand for never changes.
uint32_t site_count();

// The rest is protected, and under the sites lock.

bool open_site_facts();
void forget_site_facts();

// Gives the site an id, and writes it to the journal. kUnknownSite past the limit.
uint32_t add_site(format::Site site, format::Text name, uint16_t marks);

// Brings a table entry's flags into line with the facts.
void derive_flags(Site& site);

// False if the function is exempt, or is muted or hidden already. `refresh_sites` has to follow.
bool mute_function(uint32_t first);
void unmute_function(uint32_t first);
void refresh_sites();

}  // namespace ticktree::runtime
