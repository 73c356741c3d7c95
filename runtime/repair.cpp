#include "runtime/repair.h"

#include "runtime/calibration.h"
#include "runtime/containers.h"
#include "runtime/dispatch.h"
#include "runtime/patching.h"
#include "runtime/stacks.h"
#include "runtime/stream.h"

namespace ticktree::runtime {
namespace {

// Any stack in use has this much more below its pointer.
constexpr uintptr_t kStackSlack = 512;
// Past code with no unwind table, this near to the known part of a stack still counts as on it.
constexpr uintptr_t kGuessedReach = 8U << 10;
// After this many unrecorded frames, reaching the known part of the stack is proof enough.
constexpr int kStepsBeforeTrust = 8;

// What becomes of the open frames on the call's own CFA.
struct Own {
  bool is_replaced;  // A new function has their place.
  uint32_t id;       // Otherwise, an inlined body that is open among them was abandoned.
};

// Steps outwards through the real frames. It reads only what it knows to be readable.
class Unwinder {
 public:
  Unwinder(const arch::Registers& at, const FrameRule& rule)
      : at_(at), rule_(rule), page_(at.sp / 4096) {}

  // False at the end, and `end` then says why.
  bool next() {
    if (has_stepped_) rule_ = rule_at(at_.pc);
    has_stepped_ = true;
    end = rule_.kind;
    if (end != FrameRule::kExact && end != FrameRule::kRealigned) return false;
    end = FrameRule::kUnknown;
    uintptr_t frame = rule_.cfa(at_);
    uintptr_t fp = at_.fp;
    if (rule_.kind == FrameRule::kRealigned && (!read(frame, frame) || !read(fp, fp))) return false;
    uintptr_t saved = 0;
    if (frame <= at_.sp || !read(frame + rule_.return_offset, saved)) return false;
    // After an epilogue the table still names the slot, which is then below the stack pointer.
    const uintptr_t saved_fp = rule_.saved_fp(frame);
    if (rule_.saved_fp_offset && saved_fp >= at_.sp && !read(saved_fp, fp)) return false;
    return_address = saved;
    at_ = {arch::strip_signature(saved), frame, fp};
    return true;
  }

  uintptr_t cfa() const { return at_.sp; }

  uintptr_t return_address = 0;
  FrameRule::Kind end = FrameRule::kUnknown;

 private:
  bool read(uintptr_t address, uintptr_t& value) {
    if (address % sizeof value || (address / 4096 != page_ && !os::is_readable(address)))
      return false;
    page_ = address / 4096;
    value = *reinterpret_cast<const uintptr_t*>(address);
    return true;
  }

  arch::Registers at_;
  FrameRule rule_;
  uintptr_t page_;
  bool has_stepped_ = false;
};

// `frame` is the topmost on the call's own CFA. Null if none of them survives.
const Frame* survivor(const Frame* frame, const Own& own) {
  if (own.is_replaced) return nullptr;
  for (const Frame* open = frame; open->id && open->cfa == frame->cfa; --open) {
    if (open->id == own.id) return open[-1].id && open[-1].cfa == frame->cfa ? open - 1 : nullptr;
  }
  return frame;
}

const Frame* outermost_frame(const Thread& thread) {
  const Frame* frame = thread.stack->frames;
  while (frame != thread.top() && (frame[1].flags & kRegion)) ++frame;
  return frame;
}

// Without unwinding: the frames below the call are dead, and so is any whose return address is
// gone.
const Frame* guess_parent(const Thread& thread, uintptr_t cfa, const Own& own) {
  const Frame* const outermost = outermost_frame(thread);
  const Frame* parent = thread.top();
  while (parent != outermost && parent->cfa < cfa) --parent;
  if (parent != outermost && parent->cfa == cfa) {
    if (const Frame* alive = parent->is_intact() ? survivor(parent, own) : nullptr) return alive;
    while (parent != outermost && parent->cfa == cfa) --parent;
  }
  const Frame* const nearest = parent;
  for (const Frame* frame = nearest; frame != outermost && nearest - frame < 64; --frame) {
    if (!frame->is_intact()) parent = frame - 1;
  }
  return parent;
}

// The nearest open frame of the current stack that the unwinder meets, or null.
const Frame* find_parent(const Thread& thread, Unwinder& unwinder, const Own& own) {
  const Frame* const top = thread.top();
  const Frame* const outermost = outermost_frame(thread);
  const Frame* frame = top;
  const bool starts_below = unwinder.cfa() < thread.low;
  for (int step = 0; unwinder.next(); ++step) {
    const uintptr_t cfa = unwinder.cfa();
    while (frame != outermost && frame->cfa < cfa) --frame;
    if (frame != outermost && frame->cfa == cfa &&
        frame->return_address == unwinder.return_address) {
      if (const Frame* alive = step ? frame : survivor(frame, own)) return alive;
    }
    if (starts_below && step >= kStepsBeforeTrust && cfa >= thread.low && cfa < top->cfa &&
        top->is_intact())
      return top;
  }
  return nullptr;
}

bool is_near_current_stack(const Thread& thread, uintptr_t address) {
  const Frame& top = *thread.top();
  const uintptr_t lowest = top.sp && top.sp < thread.low ? top.sp : thread.low;
  return address + kGuessedReach >= lowest && address <= thread.stack->base;
}

// Switches to the stack that the call is on, and returns the frame that it is made under.
// Null if memory ran out.
const Frame* locate(Thread& thread, const Call& call, const Site& site, const Own& own) {
  drop_finished_handlers(thread);
  Unwinder unwinder(call.at, site.rule);
  const Frame* parent = find_parent(thread, unwinder, own);
  if (!parent) {
    const bool is_guess = unwinder.end == FrameRule::kUnknown;
    const uintptr_t cfa = site.rule.true_cfa(call.at);
    // Above the outermost frame, so that the two never share a CFA.
    const uintptr_t base = (unwinder.cfa() > cfa ? unwinder.cfa() : cfa) + 16;
    const Stack* const before = thread.stack;
    if (const os::StackRange known = os::stack_around(call.at.sp); known.base) {
      if (!switch_stack(thread, known.base, false)) return nullptr;
      thread.low = known.low;
    } else if (!(is_guess && is_near_current_stack(thread, base - 16)) &&
               !switch_stack(thread, base, unwinder.end == FrameRule::kSignal)) {
      return nullptr;
    }
    Unwinder again(call.at, site.rule);
    if (thread.stack != before) parent = find_parent(thread, again, own);
    if (!parent) parent = is_guess ? guess_parent(thread, cfa, own) : outermost_frame(thread);
  }
  if (call.at.sp - kStackSlack < thread.low) thread.low = call.at.sp - kStackSlack;
  return parent;
}

// A module cannot be unloaded while one of its own functions is open. A call from anywhere else
// has to check each time that the module is still the same.
bool stays_loaded_under(const Site& site, const Frame& parent, uintptr_t cfa) {
  if (!(site.flags & kUnloadable)) return true;
  return (parent.flags & kUnloadable) &&
         (parent.cfa == cfa || os::fingerprint_at(site.key) == site.fingerprint);
}

// Teaches the site what lets the next such call go without unwinding.
void remember(Site& site, const Frame& parent, uintptr_t cfa, bool needed_repair) {
  if (site.parent_distance == kNoDistance && site.rule.kind != FrameRule::kRealigned &&
      stays_loaded_under(site, parent, cfa)) {
    arch::store(site.parent_distance, parent.key - cfa);
  } else if (!needed_repair && parent.key != cfa + site.parent_distance && !(site.flags & kRoams)) {
    const Lock lock(gate.sites_lock);  // Another thread may be muting it.
    arch::store(site.flags, site.flags | kRoams);
  }
}

bool repair(Thread& thread, const Call& call, Site& site, const Own& own) {
  const uintptr_t cfa = site.rule.true_cfa(call.at);
  const Frame* const top = thread.top();
  if (top->key == cfa + site.parent_distance && call.at.sp >= thread.low) return true;
  const Frame* const parent = locate(thread, call, site, own);
  if (!parent) return false;
  pop_dead_frames(thread, parent);
  remember(site, *parent, cfa, parent != top);
  return true;
}

const Frame* find_leaving(const Thread& thread, const Call& call, uintptr_t cfa, bool is_guess) {
  for (const Frame* frame = thread.top(); frame->id && (is_guess || frame->cfa <= cfa); --frame) {
    const bool is_there =
        is_guess ? frame->cfa >= cfa && cfa >= thread.low - kGuessedReach : frame->cfa == cfa;
    if (is_there && frame->function == call.function && !(frame->flags & kRegion)) return frame;
  }
  return nullptr;
}

}  // namespace

void enter_with_repair(Thread& thread, const Call& call) {
  if (thread.is_calibrating) return learn_probe(thread, call);
  const bool is_new = !find_site(call.at.pc, call.key, call.function);
  Site& site =
      learn_site(call, {SiteRequest::kEntry, {}, {}, thread.top()->cfa}, thread.overflow_site);
  const bool is_placed = repair(thread, call, site, {(site.flags & kOpensFrame) != 0, site.id});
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
  const uintptr_t cfa = is_tail ? call.at.sp : site.rule.true_cfa(call.at);
  const bool is_guess = !is_tail && (site.flags & kGuessed);
  drop_finished_handlers(thread);
  const Frame* frame = find_leaving(thread, call, cfa, is_guess);
  if (!frame) {
    const Frame* const parent = locate(thread, call, site, {});
    frame = find_leaving(thread, call, cfa, is_guess);
    if (!frame && parent) pop_dead_frames(thread, parent);
  }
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

const Site& settle(Thread& thread, const Call& call, const SiteRequest& request) {
  Site& site = learn_site(call, request, thread.overflow_site);
  repair(thread, call, site, {});
  return site;
}

}  // namespace ticktree::runtime
