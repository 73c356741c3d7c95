#include "runtime/hooks/slow_path.h"

#include "runtime/base/settings.h"
#include "runtime/hooks/calibration.h"
#include "runtime/hooks/patching.h"
#include "runtime/output/journal.h"
#include "runtime/stack/call_chain.h"
#include "runtime/stack/repair.h"
#include "runtime/stack/stacks.h"
#include "runtime/stream/stream.h"

namespace ticktree::runtime {
namespace {

uint32_t id_with_path(const Thread& thread, const Site& site, const Call& call) {
  return site.flags & kIndirect ? learn_indirect_site(thread, site, call) : site.id;
}

void count_muted_call(Thread& thread, const Site& site, const Call& call) {
  if (site.flags & kCountedBySite) return emit(thread, format::event::Counted{site.id, 1});
  emit_tally(thread, id_with_path(thread, site, call));
}

// An address does not tell which of a function's inlined bodies a call is in, but the frames do,
// for as long as those bodies have any.
void note_inlined_parent(const Thread& thread, const Site& site) {
  const Frame& top = *thread.top();
  const uint32_t host = site_facts[site.id].host;
  if (!host || (top.flags & (kEntry | kOpensFrame)) != kEntry || site_facts[top.id].host != host ||
      function_has(host, SiteFacts::kHasMutedBody))
    return;
  JournalRecord(format::RecordType::kParent).out.numbers(site.id, first_site_of(top.id));
}

}  // namespace

void enter_with_repair(Thread& thread, const Call& call) {
  if (thread.is_calibrating) return learn_probe(thread, call);
  const bool is_new = !find_site(call.at.pc, call.key, call.function);
  Site& site =
      learn_site(call, {SiteRequest::kOfEntry, {}, {}, thread.top()->cfa}, thread.overflow_site);
  const bool is_placed = repair_for_entry(thread, call, site);
  if (is_new && (site.flags & (kWatched | kDropped)) == kWatched) restore_inlined_exits(call);
  if (is_new && is_placed && settings.mutes) note_inlined_parent(thread, site);
  if (is_placed && (site.flags & thread.top()->ignores)) {
    if (is_tallied(thread, *thread.top(), site)) count_muted_call(thread, site, call);
    if (is_hot(site)) streamline(site, call, false);
    return;
  }
  if (!is_placed || !grow_stack(thread)) return count(Diagnostic::kLostEvents);
  const uint32_t id = id_with_path(thread, site, call);
  catch_up(thread);
  fill_frame(thread.top(), site, site.rule.true_cfa(call.at), call.at.sp,
             thread.is_paused ? 0 : thread.now);
  thread.top()[1].id = id;
  emit(thread, id, +1);
}

void leave_with_repair(Thread& thread, const Call& call, bool is_tail) {
  if (thread.is_calibrating) return learn_probe(thread, call);
  Site& site = learn_site(call, {SiteRequest::kAnonymous}, thread.overflow_site);
  const Frame* const frame = repair_for_exit(thread, call, site, is_tail);
  if (!frame) {  // Its entry was not recorded.
    drop_exit_with_entry(site);
    if (is_hot(site)) streamline(site, call, is_tail);
    return;
  }
  // An exit that was patched may have been this frame's too.
  if (frame != thread.top() && (thread.top()->flags & kWatched)) restore_inlined_exits(call);
  note_exit_of(call.function);
  pop_dead_frames(thread, frame);
  emit(thread, format::kExit, -1);
}

}  // namespace ticktree::runtime
