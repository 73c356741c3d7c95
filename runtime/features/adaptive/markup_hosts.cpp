#include "runtime/features/adaptive/markup_hosts.h"

#include "runtime/base/containers.h"
#include "runtime/hooks/patching.h"
#include "runtime/hooks/stubs.h"
#include "runtime/sites/sites.h"
#include "runtime/stack/open_calls.h"
#include "runtime/unwind/rules.h"
#include "runtime/unwind/unwinder.h"

namespace ticktree::runtime {

void keep_timing_host(Thread& thread, const Call& call, bool is_region) {
  ProbedStack stack(call.at.sp);
  arch::Registers at = call.at;
  KnownFunction host = {};
  uintptr_t running = 0;
  while (!host.first && at.sp < thread.top()->cfa) {
    const KnownRule step = learn_rule(running = at.pc);
    if (!step_out(at, step.rule, stack)) break;
    const Lock lock(gate.sites_lock);
    if (const KnownFunction* known = function_at(step.function)) host = *known;
  }
  {
    const Lock lock(gate.sites_lock);
    // With every function instrumented, the markup may be in a body that is inlined into the host.
    const uint32_t top = thread.top()->flags & kEntry ? first_site_of(thread.top()->id) : 0;
    if (top >= format::kFirstRealSite && (!host.first || at.sp == thread.top()->cfa))
      site_facts[top].marks |= SiteFacts::kExempt;
    if (host.first < format::kFirstRealSite) return;
    const uint16_t marks = SiteFacts::kExempt | (is_region ? SiteFacts::kHasRegions : 0);
    if ((site_facts[host.first].marks & marks) != marks) {
      site_facts[host.first].marks |= marks;
      if (is_region) retire_stubs_of_host(host.first);
      restore_function(host.first, running);
    }
  }
  const bool is_dropped =
      function_has(host.first, SiteFacts::kIsHidden) || (thread.top()->ignores & kPlain);
  if (at.sp < thread.top()->cfa && !is_dropped)
    resume_call(thread, {host.entry_pc, host.identity}, at);
}

}  // namespace ticktree::runtime
