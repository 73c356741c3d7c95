#include "runtime/sites/facts.h"

#include "runtime/base/check.h"
#include "runtime/base/settings.h"
#include "runtime/output/journal.h"

namespace ticktree::runtime {
namespace {

uint32_t next_id = format::kFirstRealSite;
bool has_muted;

bool make_room_for(uint32_t id) {
  static_assert(format::kSiteLimit % SiteFactsTable::kBlock == 0);
  if (id == format::kSiteLimit) return false;
  SiteFacts*& block = site_facts.blocks[id / SiteFactsTable::kBlock];
  if (!block)
    block = static_cast<SiteFacts*>(os::Memory::allocate(SiteFactsTable::kBlock * sizeof *block));
  return block;
}

void note_if_indirect(Site& site) {
  if (!has_muted || !(site.flags & kEntry) || site.id < format::kFirstRealSite) return;
  const uint32_t host = site_facts[site.id].host;
  if (host &&
      !function_has(host, SiteFacts::kWasMuted | SiteFacts::kIsHidden | SiteFacts::kHasMutedBody))
    return;
  // A frame that a jump has left may lie just where the muted caller's would.
  arch::store(site.parent_distance, kNoDistance);
  arch::store(site.flags, site.flags | kIndirect);
}

}  // namespace

SiteFactsTable site_facts;

uint32_t site_count() { return arch::load(next_id); }

bool open_site_facts() { return make_room_for(0); }

void forget_site_facts() {
  arch::store(next_id, format::kFirstRealSite);
  has_muted = false;
}

uint32_t add_site(format::Site site, format::Text name, uint16_t marks) {
  if (!make_room_for(next_id)) {
    count(Diagnostic::kTooManySites);
    return format::kUnknownSite;
  }
  const uint32_t id = next_id;
  if (!site.first) site.first = id;
  TICKTREE_CHECK(site.first <= id && site.host < id && site.via < id);
  site_facts[id] = {site.first, site.host, marks, 0};
  JournalRecord record(format::RecordType::kSite);
  record.out.numbers(id, site.kind, site.first, site.function.module, site.function.address,
                     site.hook.module, site.hook.address, site.caller.module, site.caller.address);
  record.out.text(name);
  if (site.host || site.is_indirect) record.out.numbers(site.host, site.is_indirect, site.via);
  arch::store(next_id, id + 1);
  return id;
}

void derive_flags(Site& site) {
  if (site.id < format::kFirstRealSite) return;
  note_if_indirect(site);
  const uint16_t dropped = function_has(site.id, SiteFacts::kIsHidden) ? kHidden
                           : is_muted(site.id)                         ? kMuted
                                                                       : 0;
  uint16_t flags = site.flags & ~(kDropped | kCountedBySite);
  if (!dropped && !(flags & kPlain)) flags &= ~kWarming;
  if (dropped && !(site.flags & kDropped) && settings.mutes) flags |= kWarming;
  const uint32_t host = site_facts[site.id].host;
  if (dropped == kMuted && (flags & kEntry) && host &&
      !function_has(host, SiteFacts::kIsHidden | SiteFacts::kHasRegions))
    flags |= kCountedBySite;
  arch::store(site.counter, flags & kCountedBySite ? site_facts[site.id].counter : 0);
  arch::store(site.flags, flags | dropped);
}

bool mute_function(uint32_t first) {
  if (first < format::kFirstRealSite ||
      function_has(first, SiteFacts::kIsMuted | SiteFacts::kIsHidden | SiteFacts::kExempt))
    return false;
  site_facts[first].marks |= SiteFacts::kIsMuted | SiteFacts::kWasMuted;
  return has_muted = true;
}

void unmute_function(uint32_t first) { site_facts[first].marks &= ~SiteFacts::kIsMuted; }

void refresh_sites() {
  for (const Site& site : site_entries()) {
    if ((site.flags & (kEntry | kOpensFrame)) == kEntry && is_muted(site.id) &&
        site_facts[site.id].host)
      site_facts[site_facts[site.id].host].marks |= SiteFacts::kHasMutedBody;
  }
  // Callees learn that they have to unwind before any caller stops leaving a frame.
  for (Site& site : site_entries()) note_if_indirect(site);
  for (Site& site : site_entries()) derive_flags(site);
}

}  // namespace ticktree::runtime
