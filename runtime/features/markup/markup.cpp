// The functions behind <ticktree.h>.
#include "runtime/features/markup/markup.h"

#include "runtime/features/snapshot/snapshot.h"
#include "runtime/hooks/protected.h"
#include "runtime/include/ticktree.h"
#include "runtime/os/text.h"
#include "runtime/stack/pause.h"
#include "runtime/stack/repair.h"
#include "runtime/stack/stacks.h"
#include "runtime/stream/counters.h"
#include "runtime/stream/stream.h"
#include "runtime/stream/threads.h"

namespace ticktree::runtime {
namespace {

using format::SiteKind;

constexpr uintptr_t kRegionEndKey = 3;

// A region lives as long as the recorded function around it, even if an unrecorded one began it.
TICKTREE_ALWAYS_INLINE void fill_region(Frame* top, const Site& site, uint64_t now) {
  top[1] = {top->key - 1,
            top->cfa,
            0,
            top->function,
            top->slot,
            top->return_address,
            now,
            site.id,
            static_cast<uint16_t>(kRegion | (top->flags & kUnloadable)),
            site.flags & kPlain ? top->ignores : site.ignores};
}

bool is_region(const Frame& frame, uint32_t wanted) {
  return (frame.flags & kRegion) && (!wanted || frame.id == wanted);
}

TICKTREE_NOINLINE uint32_t begin_generally(const NamedCall& named) {
  if (const Settled here = try_settle(named.call);
      here.site && here.state.top()[1].key != kCeiling) {
    const Event event(*here.thread, here.thread->is_paused ? 0 : read_clock(), here.site->id);
    fill_region(here.state.top(), *here.site, here.thread->is_paused ? 0 : event.ticks);
    if (try_commit(*here.thread, here.state, event, +1)) return here.site->id;
  }
  uint32_t id = format::kUnknownSite;
  protect([&](Thread& thread) {
    const SiteRequest request = named.request();
    const Site& site = settle(thread, named.call, request);
    id = site.id;
    if (!grow_stack(thread)) return count(Diagnostic::kLostEvents);
    catch_up(thread);
    fill_region(thread.top(), site, thread.is_paused ? 0 : thread.now);
    emit(thread, id, +1);
  });
  return id;
}

// Among the regions of the function that `top` belongs to.
const Frame* find_region(const Frame* top, uint32_t wanted) {
  for (const Frame* frame = top; frame->id && frame->cfa == top->cfa; --frame) {
    if (is_region(*frame, wanted)) return frame;
  }
  return nullptr;
}

// Where nothing is inlined, a scoped region ends inside a recorded call of its guard's destructor.
// That call steps aside while the region beneath it ends. Readers hide it.
bool end_from_destructor(Thread& thread, uint32_t wanted) {
  const Frame destructor = *thread.top();
  const Frame* const region = destructor.id ? find_region(thread.top() - 1, wanted) : nullptr;
  if (!region) return false;
  const Frame* owner = region;
  while (owner->flags & kRegion) --owner;
  // In a recursive call of the region's own function, the end is just one too many.
  if (first_site_of(owner->id) == first_site_of(destructor.id)) return false;
  emit(thread, format::kSuspend, -1);
  pop_dead_frames(thread, region);
  emit(thread, format::kExit, -1);
  thread.top()[1] = destructor;
  emit_resume(thread);
  return true;
}

// Whether a region that is ending may have begun while the hooks were silent. The top frame may be
// that of its guard's destructor.
bool may_be_from_silence(const Thread& thread) {
  const Frame* const top = thread.top();
  return thread.wakings && (!top->id || ((top->flags | top[-1].flags) & kWasOpen));
}

TICKTREE_NOINLINE void end_generally(const Call& call, uint32_t wanted) {
  if (const Settled here = try_settle(call); here.site && is_region(*here.state.top(), wanted)) {
    const Event event(*here.thread, here.thread->is_paused ? 0 : read_clock(), format::kExit);
    if (try_commit(*here.thread, here.state, event, -1)) return;
  }
  protect([&](Thread& thread) {
    settle(thread, call, {SiteRequest::kAnonymous});
    if (const Frame* region = find_region(thread.top(), wanted)) {
      pop_dead_frames(thread, region);
      emit(thread, format::kExit, -1);
    } else if ((!wanted || !end_from_destructor(thread, wanted)) && !may_be_from_silence(thread)) {
      count(Diagnostic::kUnmatchedRegionEnds);
    }
  });
}

// As in hook.h: the site, if the frame on top is the expected one and the counter is in use.
TICKTREE_ALWAYS_INLINE Settled expected_site(const Call& call) {
  if (!arch::load(gate.counter_hooks)) return {};
  Thread* const thread = this_thread;
  const State state = thread->load_state();
  const Site* const site = find_site(call.at.pc, call.key, 0);
  const bool holds = site && state.top()->key == site->rule.cfa(call.at) + site->parent_distance;
  return {thread, state, holds ? site : nullptr};
}

TICKTREE_ALWAYS_INLINE uint32_t begin_region(const NamedCall& named) {
  const Settled here = expected_site(named.call);
  if (here.site && here.state.top()[1].key != kCeiling) [[likely]] {
    const uint64_t now = arch::read_counter();
    fill_region(here.state.top(), *here.site, now);
    if (commit(*here.thread, here.state, here.site->id, now, +1)) return here.site->id;
  }
  return begin_generally(named);
}

TICKTREE_ALWAYS_INLINE void end_region(const Call& call, uint32_t wanted) {
  const Settled here = expected_site(call);
  if (!here.site || !is_region(*here.state.top(), wanted) ||
      !commit(*here.thread, here.state, format::kExit, arch::read_counter(), -1))
    end_generally(call, wanted);
}

// Readers cut a trace at its markers, so the calls that were counted before one are written first.
// That takes microseconds, which a flood of markers is spared.
void tell_counts_before_marker() {
  constexpr uint32_t kAlwaysTold = 1000;
  constexpr uint64_t kTicksBetween = 1U << 19;  // Some 200 us.
  static uint32_t told;
  static uint64_t told_at;
  if (arch::load(told) >= kAlwaysTold && read_clock() - arch::load(told_at) < kTicksBetween) return;
  protect([](Thread& thread) {
    arch::store(told, told + (told < kAlwaysTold));
    arch::store(told_at, thread.now);
    emit_counts(thread);
  });
}

void set_paused(bool paused) {
  protect([paused](Thread& thread) {
    if ((arch::load(process->paused) != 0) == paused) return;
    arch::store(process->switched_ticks, thread.now);
    arch::exchange(process->paused, paused);
    for (Thread* other = first_thread(); other; other = other->next)
      arch::store(other->ring->header.limit, 0);
    if (!paused) upcall::wake();
    follow_waking(thread, false);
    follow_pause(thread);
  });
}

}  // namespace

// Quick for the short names that people write, and read only as far as their end.
uintptr_t key_of_name(const char* name) {
  uint64_t hash = 0;
  for (size_t size = 0; size <= format::kMaxNameBytes; size += 8) {
    uint64_t word = 0;
    unsigned bytes = 0;

    for (; bytes < 8 && name[size + bytes]; ++bytes)
      word |= uint64_t{static_cast<unsigned char>(name[size + bytes])} << (8 * bytes);
    hash = (hash ^ word) * 0x9E3779B97F4A7C15;
    hash ^= hash >> 32;
    if (bytes < 8) break;
  }
  return static_cast<uintptr_t>(hash);
}

SiteRequest NamedCall::request() const {
  return {SiteRequest::kNamed, kind, name_text(name && *name ? name : "(unnamed)")};
}

void note_value(const NamedCall& named, format::NumberType type, uint64_t bits) {
  note(named, format::event::Value{0, type, bits});
}

TICKTREE_EXPORT uint32_t ticktree_region_begin_(const char* name, int is_literal) {
  return begin_region({TICKTREE_CALLER_REGISTERS(), SiteKind::kRegion, name, is_literal != 0});
}

TICKTREE_EXPORT void ticktree_region_end_(uint32_t region) {
  end_region({TICKTREE_CALLER_REGISTERS(), kRegionEndKey, 0}, region);
}

TICKTREE_EXPORT void ticktree_region_begin(const char* name) {
  begin_region({TICKTREE_CALLER_REGISTERS(), SiteKind::kRegion, name, false});
}

TICKTREE_EXPORT void ticktree_region_end() {
  end_region({TICKTREE_CALLER_REGISTERS(), kRegionEndKey, 0}, 0);
}

TICKTREE_EXPORT void ticktree_value_signed_(const char* name, int is_literal, int64_t number) {
  note_value({TICKTREE_CALLER_REGISTERS(), SiteKind::kValue, name, is_literal != 0},
             format::NumberType::kSigned, format::zigzag(number));
}

TICKTREE_EXPORT void ticktree_value_unsigned_(const char* name, int is_literal, uint64_t number) {
  note_value({TICKTREE_CALLER_REGISTERS(), SiteKind::kValue, name, is_literal != 0},
             format::NumberType::kUnsigned, number);
}

TICKTREE_EXPORT void ticktree_marker_(const char* name, int is_literal, uint32_t color) {
  await_other_threads();
  if (counters_in_use()) tell_counts_before_marker();
  note({TICKTREE_CALLER_REGISTERS(), SiteKind::kMarker, name, is_literal != 0},
       format::event::Marker{0, color <= 0xFFFFFF ? static_cast<int32_t>(color) : -1});
}

TICKTREE_EXPORT void ticktree_pause() { set_paused(true); }
TICKTREE_EXPORT void ticktree_resume() { set_paused(false); }

TICKTREE_EXPORT void ticktree_set_thread_name(const char* name) {
  protect([name](Thread& thread) {
    thread.has_own_name = name && *name;
    TextBuilder(thread.ring->header.thread_name) << name;
    refresh_name(thread);
  });
}

TICKTREE_EXPORT int ticktree_snapshot(const char* path) { return take_snapshot(path) ? 0 : -1; }

}  // namespace ticktree::runtime
