#include "runtime/hooks/slow_path.h"

#include "runtime/hooks/calibration.h"
#include "runtime/hooks/patching.h"
#include "runtime/stack/repair.h"
#include "runtime/stack/stacks.h"
#include "runtime/stream/stream.h"

namespace ticktree::runtime {

void enter_with_repair(Thread& thread, const Call& call) {
  if (thread.is_calibrating) return learn_probe(thread, call);
  const bool is_new = !find_site(call.at.pc, call.key, call.function);
  Site& site =
      learn_site(call, {SiteRequest::kEntry, {}, {}, thread.top()->cfa}, thread.overflow_site);
  const bool is_placed = repair_for_entry(thread, call, site);
  if (is_new && (site.flags & (kWatched | kDropped)) == kWatched) restore_inlined_exits(call);
  if (is_placed && (site.flags & thread.top()->ignores)) {
    if (is_tallied(thread, *thread.top(), site)) emit_tally(thread, site.id);
    if (is_due_for_patching(site)) patch_site(site, call, false);
    return;
  }
  if (!is_placed || !grow_stack(thread)) return count(Diagnostic::kLostEvents);
  catch_up(thread);
  fill_frame(thread.top(), site, site.rule.true_cfa(call.at), call.at.sp,
             thread.is_paused ? 0 : thread.now);
  emit(thread, site.id, +1);
}

void leave_with_repair(Thread& thread, const Call& call, bool is_tail) {
  if (thread.is_calibrating) return learn_probe(thread, call);
  Site& site = learn_site(call, {SiteRequest::kAnonymous}, thread.overflow_site);
  const Frame* const frame = repair_for_exit(thread, call, site, is_tail);
  if (!frame) {  // Its entry was not recorded.
    drop_exit_with_entry(site);
    if (is_due_for_patching(site)) patch_site(site, call, is_tail);
    return;
  }
  // An exit that was patched may have been this frame's too.
  if (frame != thread.top() && (thread.top()->flags & kWatched)) restore_inlined_exits(call);
  note_exit_of(call.function);
  pop_dead_frames(thread, frame);
  emit(thread, format::kExit, -1);
}

}  // namespace ticktree::runtime
