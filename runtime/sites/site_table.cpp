#include "runtime/sites/site_table.h"

namespace ticktree::runtime {
namespace {

constexpr unsigned kFirstTableBits = 8;
constexpr unsigned kLastTableBits = 22;
constexpr size_t kSpareEntries = 64;
constexpr uintptr_t kForgotten = 1;  // No code is at this address.

size_t used_entries;

Site* entries_of(uintptr_t table) { return reinterpret_cast<Site*>(table & ~uintptr_t{63}); }
unsigned bits_of(uintptr_t table) { return 64 - (table & 63); }
size_t size_of(uintptr_t table) { return (size_t{1} << bits_of(table)) + kSpareEntries; }

Site* place(uintptr_t table, const Site& site) {
  Site* entry = entries_of(table) + site_index(site.pc, site.key, table);
  while (entry->pc > kForgotten) ++entry;
  if (entry == entries_of(table) + size_of(table) - 1) return nullptr;
  Site unpublished = site;
  unpublished.pc = entry->pc;
  used_entries += !entry->pc;
  *entry = unpublished;
  arch::store(entry->pc, site.pc);
  return entry;
}

bool rebuild(unsigned bits) {
  const size_t size = (size_t{1} << bits) + kSpareEntries;
  const auto table =
      reinterpret_cast<uintptr_t>(os::Memory::allocate_for_good(size * sizeof(Site))) | (64 - bits);
  if (!entries_of(table)) return false;
  used_entries = 0;
  for (size_t i = 0; site_table && i < size_of(site_table); ++i) {
    const Site& site = entries_of(site_table)[i];
    if (site.pc > kForgotten) place(table, site);
  }
  arch::store(site_table, table);
  return true;
}

}  // namespace

uintptr_t site_table;

bool open_site_table() { return site_table || rebuild(kFirstTableBits); }

Site& insert_site(const Site& site, Site& overflow) {
  const unsigned bits = bits_of(site_table);
  // Small tables are kept sparser: a second probe costs a mispredicted branch.
  const size_t limit = size_t{1} << (bits < 16 ? bits - 2 : bits - 1);
  Site* placed = used_entries < limit ? place(site_table, site) : nullptr;
  if (!placed && bits < kLastTableBits && rebuild(bits + 1)) placed = place(site_table, site);
  return placed ? *placed : overflow = site;
}

void forget_sites(uintptr_t start, uintptr_t end) {
  for (size_t i = 0; i < size_of(site_table); ++i) {
    Site& site = entries_of(site_table)[i];
    const uint64_t key = site.key & ((uint64_t{1} << kKindShift) - 1);
    if ((site.pc >= start && site.pc < end) || (site.pc && key >= start && key < end))
      arch::store(site.pc, kForgotten);
  }
}

void empty_site_table() {
  if (!site_table) return;
  for (Site& site : site_entries()) {
    arch::store(site.pc, 0);
    site.id = site.flags = 0;
  }
  used_entries = 0;
}

SiteEntries site_entries() {
  return {entries_of(site_table), entries_of(site_table) + size_of(site_table)};
}

}  // namespace ticktree::runtime
