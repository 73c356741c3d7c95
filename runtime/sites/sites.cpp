#include "runtime/sites/sites.h"

#include "runtime/base/settings.h"
#include "runtime/os/text.h"
#include "runtime/output/journal.h"
#include "runtime/sites/foreign.h"
#include "runtime/sites/modules.h"
#include "runtime/sites/plan.h"
#include "runtime/unwind/rules.h"
#include "trace/format/events.h"

namespace ticktree::runtime {
namespace {

using format::SiteKind;

// Past this many, a function's further callers share its first site, to leave ids for functions.
constexpr uint32_t kCallerLimit = format::kSiteLimit / 4 * 3;

Map<uint32_t> ids;                   // By a hash of what an id stands for.
Map<KnownFunction> known_functions;  // By the start of their code.
Map<uint32_t> functions_by_code;     // First sites, by what an exit knows of its function.
Map<uintptr_t> hook_users;           // By pc: the one function that has called from there, or 1.

uint16_t marks_of(const format::Site& site, uint32_t effect) {
  const bool may_be_muted =
      (site.kind == SiteKind::kFunction || site.kind == SiteKind::kImport) && !effect;
  return (effect & format::kKeepsSlowest ? SiteFacts::kKeepsSlowest : 0) |
         (site.is_indirect ? SiteFacts::kIsIndirect : 0) |
         (effect == format::kHides ? SiteFacts::kIsHidden
          : may_be_muted           ? 0
                                   : SiteFacts::kExempt);
}

uint64_t key_of_code(uintptr_t code_start) {
  return hash_of(code_start, module_at(code_start).fingerprint);
}

// The first site of the function that holds the call which returns to `pc`, where muting needs it.
uint32_t host_of(uintptr_t pc) {
  const KnownFunction* const host = settings.mutes ? function_at(learn_rule(pc).function) : nullptr;
  return host ? host->first : 0;
}

format::Text kept_part(format::Text name) { return cut_to(name, format::kMaxNameBytes); }

uint32_t id_of(format::Site site, format::Text whole_name, uint32_t effect) {
  const format::Text name = kept_part(whole_name);
  const uint64_t function_key = hash_of(site.kind, site.function.module, site.function.address,
                                        format::checksum(name.data, name.size));
  const uint64_t site_key =
      hash_of(function_key, site.hook.module, site.hook.address, site.caller.module,
              site.caller.address, site.host, site.is_indirect, site.via);
  const auto recall = [](uint64_t key) {
    const uint32_t* id = site_count() < format::kSiteLimit ? ids.at(key) : nullptr;
    return id ? *id : 0;
  };
  if (const uint32_t known = recall(site_key)) return known;
  if (name.size < whole_name.size) count(Diagnostic::kCutNames);
  site.first = recall(function_key);
  if (site.first && site_count() >= kCallerLimit) {
    site_facts[site.first].host = 0;  // It now has many callers.
    return site.first;
  }
  const uint32_t id = add_site(site, name, marks_of(site, effect));
  if (id == format::kUnknownSite) return id;
  if (uint32_t* entry = ids.at(site_key)) *entry = id;
  if (uint32_t* entry = site.first ? nullptr : ids.at(function_key)) *entry = id;
  return id;
}

// With no unwind table, an entry's frame ends at the first copy of its return address.
void guess_rule(const Call& call, bool is_entry, Site& site) {
  constexpr int32_t kWord = sizeof(uintptr_t);
  constexpr int32_t kLargestFrame = 1 << 28;
  site.flags |= kGuessed;
  site.rule = {kWord, -kWord, 0, false, FrameRule::kUnknown};
  if (!is_entry) return;
  count(Diagnostic::kGuessedFrames);
  if (kWord == 4 && call.at.fp > call.at.sp && call.at.fp % kWord == 0 &&
      os::is_readable(call.at.fp + kWord) &&
      reinterpret_cast<const uintptr_t*>(call.at.fp)[1] == call.key) {
    site.rule = {2 * kWord, -kWord, 0, true, FrameRule::kUnknown};
    return;
  }
  // On 32-bit x86 the hook's own two arguments come first, and one of them is such a copy.
  for (int32_t offset = kWord == 4 ? 2 * kWord : 0; offset < kLargestFrame; offset += kWord) {
    const uintptr_t address = call.at.sp + offset;
    if (address % 4096 == 0 && !os::is_readable(address)) return;
    if (arch::strip_signature(*reinterpret_cast<const uintptr_t*>(address)) != call.key) continue;
    site.rule.cfa_offset = offset + kWord;
    return;
  }
}

void apply(uint32_t effect, Site& site) {
  if (effect & format::kSkips) site.ignores |= kPlain;
  if (!(effect & (format::kCollects | format::kSkips))) site.flags |= kPlain;
}

uint32_t* first_site_by_code(uintptr_t function, uintptr_t code_start) {
  const uintptr_t address = function ? function : code_start;
  return address ? functions_by_code.at(hash_of(address, module_at(address).id)) : nullptr;
}

void note_hook_user(const Call& call) {
  uintptr_t* const user =
      settings.patches && call.function ? hook_users.at(hash_of(call.at.pc)) : nullptr;
  if (user) *user = !*user || *user == call.function ? call.function : 1;
}

format::Site foreign_site(const Call& call, const Foreign& foreign) {
  return {foreign.kind,     0, code_address(foreign.home), {}, code_address(call.key),
          host_of(call.key)};
}

void describe_foreign(const Call& call, const Foreign& foreign, Site& site) {
  const format::Text name = name_text(foreign.name);
  const uint32_t effect = region_effect(kept_part(name));
  // A rule may name an import by its module, or demangled, which only readers can tell.
  const bool may_be_named = foreign.kind == SiteKind::kImport && settings.has_rules;
  apply(may_be_named && !(effect & ~format::kHasArguments) ? format::kCollects : effect, site);
  site.flags |= kEntry | kOpensFrame;
  site.id = id_of(foreign_site(call, foreign), name, effect);
  derive_flags(site);
}

format::Site function_site(const Call& call, bool is_inlined, bool opens_frame) {
  const uintptr_t function = call.function ? call.function : call.at.pc - 1;
  const uint32_t host = is_inlined ? host_of(call.at.pc) : opens_frame ? host_of(call.key) : 0;
  return {SiteKind::kFunction,
          0,
          code_address(function),
          code_address(call.at.pc),
          code_address(is_inlined ? 0 : call.key),
          host};
}

void describe_entry(const Call& call, uintptr_t open_cfa, uintptr_t code_start, Site& site) {
  if (const Foreign* foreign = foreign_of(call.function))
    return describe_foreign(call, *foreign, site);
  // A function's own entry is the first of its hooks to run; later ones are recursion, inlined.
  const KnownFunction* const around = function_at(code_start);
  const bool opens_frame = !call.function || (call.function == code_start &&
                                              (!around || around->entry_pc == call.at.pc));
  const bool is_inlined = !opens_frame && (around || site.rule.true_cfa(call.at) == open_cfa);
  site.flags |= kEntry | (opens_frame ? kOpensFrame : 0);

  const uintptr_t function = call.function ? call.function : call.at.pc - 1;
  const Module module = module_at(function);
  const uint32_t effect = function_effect(module.plan, function - module.bias);
  apply(effect, site);
  site.id = id_of(function_site(call, is_inlined, opens_frame), {}, effect);
  const uint32_t first = first_site_of(site.id);
  if (uint32_t* known = first_site_by_code(call.function, code_start)) *known = first;
  if (KnownFunction* known =
          opens_frame && code_start ? known_functions.at(key_of_code(code_start)) : nullptr)
    *known = {first, call.at.pc, call.function};
  if (const uint32_t host = site_facts[site.id].host;
      is_inlined && host && is_muted(first) && !function_has(host, SiteFacts::kHasMutedBody)) {
    site_facts[host].marks |= SiteFacts::kHasMutedBody;
    refresh_sites();
  }
  derive_flags(site);
  note_hook_user(call);
  note_hooks_at(call.at.pc);
  if (settings.patches && !opens_frame) site.flags |= kWatched;
  // Where it is often left out, it gets guards.
  if (settings.may_patch && settings.has_rules && opens_frame && (site.flags & kPlain))
    site.flags |= kWarming;
}

void describe_name(const Call& call, const SiteRequest& request, Site& site) {
  const format::Text name = request.name;
  const uint32_t effect = request.kind == SiteKind::kRegion ? region_effect(kept_part(name)) : 0;
  apply(effect, site);
  if (request.kind == SiteKind::kRegion) site.flags |= kRegion;
  site.id = id_of({request.kind, 0, {}, code_address(call.at.pc), {}}, name, effect);
}

Site locate(const Call& call, os::CodeRange& code) {
  Site site = {call.at.pc, call.key, call.function, kNoDistance};
  site.ignores = kDropped;
  site.rule = os::frame_rule(call.at.pc, code);
  return site;
}

}  // namespace

bool open_sites() { return open_site_facts() && open_site_table(); }

void forget_all_sites() {
  const Lock lock(gate.sites_lock);
  empty_site_table();
  forget_site_facts();
  forget_modules();
  ids.clear();
  known_functions.clear();
  functions_by_code.clear();
  hook_users.clear();
}

Site& learn_site(const Call& call, const SiteRequest& request, Site& overflow) {
  Site* known = find_site(call.at.pc, call.key, call.function);
  if (known &&
      (!(known->flags & kUnloadable) || os::fingerprint_at(call.at.pc) == known->fingerprint))
    return *known;

  const Lock lock(gate.sites_lock);
  const Module module = module_at(call.at.pc);
  if ((known = find_site(call.at.pc, call.key, call.function))) return *known;
  os::CodeRange code = {};
  Site site = locate(call, code);
  if (!site.rule.leads_out()) guess_rule(call, request.role == SiteRequest::kOfEntry, site);
  if (!module.is_permanent) {
    site.flags |= kUnloadable;
    site.fingerprint = module.fingerprint;
  }
  if (request.role == SiteRequest::kOfEntry)
    describe_entry(call, request.open_cfa, code.start, site);
  if (request.role == SiteRequest::kNamed) describe_name(call, request, site);
  return insert_site(site, overflow);
}

Site& learn_probe_site(const Call& call, Site& overflow) {
  const Lock lock(gate.sites_lock);
  if (Site* known = find_site(call.at.pc, call.key, call.function)) return *known;
  os::CodeRange code = {};
  Site site = locate(call, code);
  if (site.rule.kind != FrameRule::kExact)
    site.rule = {sizeof(uintptr_t), -int32_t{sizeof(uintptr_t)}};
  site.id = format::kUnknownSite;
  site.flags = call.key == kExitKey ? kMuted : kOpensFrame;
  return insert_site(site, overflow);
}

uint32_t define_site(const format::Site& site, format::Text name) { return id_of(site, name, 0); }

uint32_t define_indirect_site(const Call& call, const Site& site, uint32_t via) {
  if (site.id < format::kFirstRealSite) return site.id;
  const Foreign* const foreign = foreign_of(call.function);
  const bool opens_frame = site.flags & kOpensFrame;
  format::Site indirect =
      foreign ? foreign_site(call, *foreign)
              : function_site(call, !opens_frame && site_facts[site.id].host, opens_frame);
  indirect.is_indirect = true;
  indirect.via = via;
  const uint32_t effect =
      function_has(site.id, SiteFacts::kKeepsSlowest) ? uint32_t{format::kKeepsSlowest} : 0;
  const uint32_t id = id_of(indirect, foreign ? name_text(foreign->name) : format::Text{}, effect);
  return id < format::kFirstRealSite ? site.id : id;
}

const KnownFunction* function_at(uintptr_t code_start) {
  const KnownFunction* const known =
      code_start ? known_functions.find(key_of_code(code_start)) : nullptr;
  return known && known->first ? known : nullptr;
}

uintptr_t address_of_function(uintptr_t return_address) {
  const uintptr_t code_start = learn_rule(return_address).function;
  const KnownFunction* const known = function_at(code_start);
  return known && !known->identity ? known->entry_pc - 1 : code_start;
}

void drop_exit_with_entry(Site& exit) {
  if (exit.flags & kDropped) return;
  const Lock lock(gate.sites_lock);
  os::CodeRange code = {};
  if (!exit.function) os::frame_rule(exit.pc, code);
  const uint32_t* const first = first_site_by_code(exit.function, code.start);
  if (!first) return;
  // The cold part of a function has no entry to be known by, so its exit is never patched.
  if (!*first && !exit.function) arch::store(exit.flags, exit.flags | kHidden);
  exit.id = *first;
  derive_flags(exit);
}

bool is_needed_by_another(const Call& call, bool (*is_open)(uint32_t first_site)) {
  if (call.key != kExitKey) {
    const uintptr_t* const user = hook_users.at(hash_of(call.at.pc));
    return !user || *user == 1;
  }
  // The function is no part of the hash, so all that share an exit lie together.
  for (const Site* site = site_entries().first + site_index(call.at.pc, kExitKey, site_table);
       site->pc; ++site) {
    if (site->pc != call.at.pc || site->key != kExitKey || (site->flags & kDropped)) continue;
    const uint32_t* const first = first_site_by_code(site->function, 0);
    if (!first || !function_has(*first, SiteFacts::kIsMuted | SiteFacts::kIsHidden) ||
        is_open(*first))
      return true;
  }
  return false;
}

}  // namespace ticktree::runtime
