// The functions behind the tags and named heaps of <ticktree.h>.
#include "runtime/features/heap/tags.h"

#include "runtime/base/containers.h"
#include "runtime/base/memo.h"
#include "runtime/base/settings.h"
#include "runtime/hooks/protected.h"
#include "runtime/include/ticktree.h"
#include "runtime/os/text.h"
#include "runtime/sites/sites.h"

namespace ticktree::runtime {
namespace {

using format::SiteKind;

constexpr uint32_t kMostScopes = 1U << 22;

Memo<uint32_t> named_sites;  // By kind, parent and name.
Memo<uint32_t> scope_ids;    // By outer scope and tag.
TagScope* scopes;            // By id, from 1. Reserved whole, so that it never moves.
uint32_t last_scope;
uint64_t last_heap;
// Begins that opened no scope, so that their ends close none.
TICKTREE_THREAD_LOCAL os::PerThread<uint32_t> dropped_scopes;

uint32_t named_site(SiteKind kind, uint32_t parent, const char* text) {
  if (settings.is_attached) return 0;  // The program would keep the id past this recording.
  const Text name = name_text(text && *text ? text : "(unnamed)");
  const uint64_t key = mix(format::checksum(name.data, name.size),
                           uint64_t{parent} << 8 | static_cast<uint8_t>(kind));
  if (const uint32_t* known = named_sites.find(key)) return *known;
  uint32_t site = 0;
  protect([&](Thread& /*thread*/) {
    const Lock lock(gate.sites_lock);
    site = define_site({kind, 0, {0, parent}, {}, {0, parent}}, name);
    named_sites.put(key, site);
  });
  return site;
}

uint32_t id_of(const TagScope* scope) { return scope ? static_cast<uint32_t>(scope - scopes) : 0; }

// Returns the scope to go back to.
uint32_t open_scope(uint32_t tag) {
  const TagScope* const outer = open_tags;
  const uint64_t key = uint64_t{id_of(outer)} << 32 | tag | 1U << 31;
  if (!scope_ids.find(key)) {
    protect([&](Thread& /*thread*/) {
      const Lock lock(gate.sites_lock);
      if (!scopes)
        scopes = static_cast<TagScope*>(os::Memory::allocate(kMostScopes * sizeof(TagScope)));
      if (!scopes || last_scope + 1 == kMostScopes) return count(Diagnostic::kTooManySites);
      scopes[++last_scope] = {outer, tag};
      scope_ids.put(key, last_scope);
    });
  }
  const uint32_t* const id = scope_ids.find(key);
  if (id) open_tags = scopes + *id;
  if (!id) ++dropped_scopes;
  return id_of(outer);
}

}  // namespace

TICKTREE_THREAD_LOCAL os::PerThread<const TagScope*> open_tags;

TICKTREE_EXPORT ticktree_tag ticktree_tag_register(ticktree_tag parent, const char* name) {
  return named_site(SiteKind::kTag, parent, name);
}

TICKTREE_EXPORT uint32_t ticktree_tag_begin_(const char* name) {
  return open_scope(named_site(SiteKind::kTag, current_tag(), name));
}

TICKTREE_EXPORT uint32_t ticktree_tag_use_(ticktree_tag tag) {
  return open_scope(tag < format::kSiteLimit ? tag : 0);
}

TICKTREE_EXPORT void ticktree_tag_restore_(uint32_t scope) {
  open_tags = scope ? scopes + scope : nullptr;
  dropped_scopes = 0;
}

TICKTREE_EXPORT void ticktree_tag_end_() {
  if (dropped_scopes) {
    --dropped_scopes;
  } else if (open_tags) {
    open_tags = open_tags->outer;
  } else {
    protect([](Thread& /*thread*/) { count(Diagnostic::kUnmatchedTagEnds); });
  }
}

TICKTREE_EXPORT ticktree_heap ticktree_heap_create(const char* name) {
  return (arch::fetch_add(last_heap, 1) + 1) << format::kHeapNameBits |
         named_site(SiteKind::kHeap, 0, name);
}

}  // namespace ticktree::runtime
