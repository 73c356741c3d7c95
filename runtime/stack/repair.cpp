#include "runtime/stack/repair.h"

#include "runtime/base/containers.h"
#include "runtime/base/settings.h"
#include "runtime/base/upcalls.h"
#include "runtime/stack/open_calls.h"
#include "runtime/stack/pause.h"
#include "runtime/stack/stacks.h"
#include "runtime/unwind/rules.h"
#include "runtime/unwind/unwinder.h"

namespace ticktree::runtime {
namespace {

// Any stack in use has this much more below its pointer.
constexpr uintptr_t kStackSlack = 512;
// Past code with no unwind table, this near to the known part of a stack still counts as on it.
constexpr uintptr_t kGuessedReach = 8U << 10;
// After this many unrecorded frames, reaching the known part of the stack is proof enough.
constexpr int kStepsBeforeTrust = 8;

// What becomes of the open frames on the call's own CFA.
struct SameFrame {
  bool is_replaced;  // A new function has their place.
  uint32_t id;       // Otherwise, an inlined body that is open among them was abandoned.
};

// The real frames around a call, innermost first.
class Callers {
 public:
  Callers(const arch::Registers& at, const FrameRule& rule) : at_(at), rule_(rule), stack_(at.sp) {}

  // False at the end, and `end` then says why.
  bool next() {
    if (has_stepped_) rule_ = learn_rule(at_.pc).rule;
    has_stepped_ = true;
    inside = at_.pc;
    end = rule_.leads_out() ? FrameRule::kUnknown : rule_.kind;
    return step_out(at_, rule_, stack_);
  }

  uintptr_t cfa() const { return at_.sp; }
  uintptr_t return_address() const { return at_.pc; }

  uintptr_t inside = 0;  // An address in the code of the frame that was last stepped out of.
  FrameRule::Kind end = FrameRule::kUnknown;

 private:
  arch::Registers at_;
  FrameRule rule_;
  ProbedStack stack_;
  bool has_stepped_ = false;
};

// `frame` is the topmost on the call's own CFA. Null if none of them survives.
const Frame* survivor(const Frame* frame, const SameFrame& same) {
  if (same.is_replaced) return nullptr;
  for (const Frame* open = frame; open->id && open->cfa == frame->cfa; --open) {
    if (open->id == same.id) return open[-1].id && open[-1].cfa == frame->cfa ? open - 1 : nullptr;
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
const Frame* guess_parent(const Thread& thread, uintptr_t cfa, const SameFrame& same) {
  const Frame* const outermost = outermost_frame(thread);
  const Frame* parent = thread.top();
  while (parent != outermost && parent->cfa < cfa) --parent;
  if (parent != outermost && parent->cfa == cfa) {
    if (const Frame* alive = parent->is_intact() ? survivor(parent, same) : nullptr) return alive;
    while (parent != outermost && parent->cfa == cfa) --parent;
  }
  const Frame* const nearest = parent;
  for (const Frame* frame = nearest; frame != outermost && nearest - frame < 64; --frame) {
    if (!frame->is_intact()) parent = frame - 1;
  }
  return parent;
}

// A muted function leaves no frame, so it can take a dead one's place unnoticed, with the same CFA
// and, through a pointer, the same return address.
bool is_another_function(const Frame* frame, uintptr_t running) {
  if (!settings.mutes) return false;
  while (frame->id && frame[-1].cfa == frame->cfa) --frame;
  const uintptr_t code_start = learn_rule(running).function;
  const Lock lock(gate.sites_lock);
  const KnownFunction* const found = function_at(code_start);
  return found && (frame->flags & kOpensFrame) && found->first != first_site_of(frame->id);
}

// The nearest open frame of the current stack that is among the callers, or null.
const Frame* find_parent(const Thread& thread, Callers& callers, const SameFrame& same) {
  const Frame* const top = thread.top();
  const Frame* const outermost = outermost_frame(thread);
  const Frame* frame = top;
  const bool starts_below = callers.cfa() < thread.low;
  for (int step = 0; callers.next(); ++step) {
    const uintptr_t cfa = callers.cfa();
    while (frame != outermost && frame->cfa < cfa) --frame;
    if (frame != outermost && frame->cfa == cfa &&
        arch::strip_signature(frame->return_address) == callers.return_address() &&
        !is_another_function(frame, callers.inside)) {
      if (const Frame* alive = step ? frame : survivor(frame, same)) return alive;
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
  if (address > thread.stack->base) return false;
  // A frame may be of any size, but only a thread's own stack has bounds that can be found out.
  return address + kGuessedReach >= lowest ||
         (os::is_on_own_stack(address) && os::is_on_own_stack(thread.stack->base));
}

// On a fiber, a large frame that has no unwind table looks just like a switch to its neighbour.
bool may_be_one_frame(uintptr_t low, uintptr_t high) {
  constexpr uintptr_t kLargestOnAFiber = 1U << 20;
  constexpr uintptr_t kSmallestPage = 4096;
  if (high - low > kLargestOnAFiber ||
      arch::load(process->counters[static_cast<size_t>(Diagnostic::kGuessedFrames)]))
    return false;
  while (low < high && os::is_readable(low)) low += kSmallestPage;
  return low >= high;
}

// Switches to the stack that the call is on, and returns the frame that it is made under.
// Null if memory ran out.
const Frame* locate(Thread& thread, const Call& call, const Site& site, const SameFrame& same,
                    bool is_tail = false) {
  drop_finished_handlers(thread);
  Callers callers(call.at, site.rule);
  const Frame* parent = find_parent(thread, callers, same);
  if (!parent) {
    const bool is_guess = callers.end == FrameRule::kUnknown;
    const uintptr_t cfa = site.rule.true_cfa(call.at);
    // Above the outermost frame, so that the two never share a CFA.
    const uintptr_t base = (callers.cfa() > cfa ? callers.cfa() : cfa) + 16;
    const Stack* const before = thread.stack;
    const uintptr_t low_before = thread.low;
    if (const os::StackRange known = os::stack_around(call.at.sp); known.base) {
      if (!switch_stack(thread, known.base, false)) return nullptr;
      thread.low = known.low;
    } else if (!(is_guess && is_near_current_stack(thread, base - 16)) &&
               !switch_stack(thread, base, callers.end == FrameRule::kSignal)) {
      return nullptr;
    }
    if (is_guess && thread.stack != before && may_be_one_frame(base, low_before))
      flag(Diagnostic::kGuessedFrames);
    if (thread.wakings && thread.stack != before && thread.top() == thread.stack->frames)
      resume_open_calls(thread, call, site.rule, is_tail);
    Callers again(call.at, site.rule);
    if (thread.stack != before) parent = find_parent(thread, again, same);
    if (!parent) parent = is_guess ? guess_parent(thread, cfa, same) : outermost_frame(thread);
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
  if (site.flags & kIndirect) return;
  if (site.parent_distance == kNoDistance && site.rule.kind != FrameRule::kRealigned &&
      stays_loaded_under(site, parent, cfa)) {
    const Lock lock(gate.sites_lock);  // Another thread may be muting its caller.
    if (!(site.flags & kIndirect)) arch::store(site.parent_distance, parent.key - cfa);
  } else if (!needed_repair && parent.key != cfa + site.parent_distance && !(site.flags & kRoams)) {
    const Lock lock(gate.sites_lock);  // Another thread may be muting it.
    arch::store(site.flags, site.flags | kRoams);
  }
}

bool repair(Thread& thread, const Call& call, Site& site, const SameFrame& same) {
  const uintptr_t cfa = site.rule.true_cfa(call.at);
  const Frame* const top = thread.top();
  if (top->key == cfa + site.parent_distance && call.at.sp >= thread.low) return true;
  const Frame* const parent = locate(thread, call, site, same);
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

bool repair_for_entry(Thread& thread, const Call& call, Site& site) {
  return repair(thread, call, site, {(site.flags & kOpensFrame) != 0, site.id});
}

const Frame* repair_for_exit(Thread& thread, const Call& call, const Site& site, bool is_tail) {
  const uintptr_t cfa = is_tail ? call.at.sp : site.rule.true_cfa(call.at);
  const bool is_guess = !is_tail && (site.flags & kGuessed);
  drop_finished_handlers(thread);
  if (const Frame* frame = find_leaving(thread, call, cfa, is_guess)) return frame;
  const Frame* const parent = locate(thread, call, site, {}, is_tail);
  const Frame* const frame = find_leaving(thread, call, cfa, is_guess);
  if (!frame && parent) pop_dead_frames(thread, parent);
  return frame;
}

void find_open_calls(Thread& thread, const arch::Registers& at, const FrameRule& rule) {
  if (thread.wakings && !thread.stack->base && rule.leads_out())
    locate(thread, {at, 0, 0}, {.rule = rule}, {});
}

const Site& settle(Thread& thread, const Call& call, const SiteRequest& request) {
  if (arch::load(silence) == kSilentPause) {
    upcall::wake();
    follow_waking(thread, false);
  }
  const bool is_markup =
      request.role == SiteRequest::kNamed && request.kind != format::SiteKind::kBasicBlock;
  if (is_markup && settings.mutes && !find_site(call.at.pc, call.key, call.function)) {
    // The site must not learn its distance to a frame that is about to get another above it.
    const Site unlearned = {.rule = learn_rule(call.at.pc).rule};
    if (const Frame* parent =
            unlearned.rule.leads_out() ? locate(thread, call, unlearned, {}) : nullptr) {
      pop_dead_frames(thread, parent);
      upcall::on_new_markup(thread, call, request.kind == format::SiteKind::kRegion);
    }
  }
  Site& site = learn_site(call, request, thread.overflow_site);
  repair(thread, call, site, {});
  return site;
}

}  // namespace ticktree::runtime
