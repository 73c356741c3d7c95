// One thread's recording: its ring, and its shadow of the real stack.
//
// A signal handler may run hooks between any two instructions of another hook, and need not
// return. So no hook marks itself busy. It reads `state`, writes its event into an empty word and
// its frame above the top, and commits by swapping `state`; if a handler got in first, one of the
// swaps fails and nothing has happened. Anything more involved is done *protected*: with signals
// blocked, on a stack of our own, and with its time recorded as the runtime's.
#pragma once

#include "runtime/base/check.h"
#include "runtime/output/live_segment.h"
#include "runtime/sites/site_table.h"
#include "trace/format/events.h"

namespace ticktree::runtime {

struct alignas(64) Frame {
  uintptr_t key;  // The CFA, less one for each inlined body or region below on the same CFA.
  uintptr_t cfa;
  uintptr_t sp;  // At the entry hook. 0 for a region, which borrows the rest from its function.
  uintptr_t function;
  const uintptr_t* slot;  // While the frame lives, this holds `return_address`.
  uintptr_t return_address;
  uint64_t entered;  // 0 if not in this process.
  uint32_t id;
  uint16_t flags;
  uint16_t ignores;

  bool is_intact() const { return *slot == return_address; }
};

constexpr uintptr_t kCeiling = 1;  // The key of the last frame of an array, which is never used.

struct Thread;

// The shadow of one real stack: a thread's own, a fiber's or a signal handler's.
struct Stack {
  Frame* frames;  // frames[0] stands for the stack's base, and is never popped.
  size_t capacity;
  Frame* top;  // Valid while parked; otherwise it is in the owner's state.
  uintptr_t low;
  uintptr_t base;
  Thread* owner;
  Stack* interrupted;  // For a handler's stack, the one that it runs on top of.
  Stack* next_free;
  bool is_parked;
  bool is_stolen;  // Its fiber goes on in another thread, with a copy.
};

// The top frame, and the position in the ring with a generation above it.
class State {
 public:
  static constexpr unsigned kIndexBits = 15;
  static constexpr unsigned kPositionBits = 22;
  static_assert(format::kRingWords < 1U << kIndexBits);

  State() = default;
  State(const Frame* top, uint32_t generation, uint32_t index)
      : bits(uint64_t{reinterpret_cast<uintptr_t>(top)} / sizeof(Frame) << kPositionBits |
             (generation << kIndexBits | index) % (1U << kPositionBits)) {}
  explicit State(uint64_t value) : bits(value) {}

  Frame* top() const { return reinterpret_cast<Frame*>((bits >> kPositionBits) * sizeof(Frame)); }
  uint32_t index() const { return bits % (1U << kIndexBits); }
  uint32_t generation() const { return static_cast<uint32_t>(bits) >> kIndexBits; }

  State after(uint32_t words, int frames) const {
    return State(bits + words + (static_cast<uint64_t>(frames) << kPositionBits));
  }
  // Differs from this state even if nothing else does.
  State renewed(const Frame* new_top, uint32_t new_index) const {
    return {new_top, generation() + 1, new_index};
  }

  uint64_t bits;
};

// An event that starts below this fits, with a kClock before it.
constexpr uint32_t kWholeRingLimit = format::kRingWords - 64;
// The same, less the room that counters take in a process that has them.
extern TICKTREE_HIDDEN uint32_t ring_limit;

struct OpenArguments;
struct Review;
struct Summary;

// With --waits: how far a thread has accounted for its time off the processor.
struct CpuWatch {
  bool is_on;
  uint32_t process_id;  // That `records` is mapped in.
  void* records;        // The kernel's ring of context switches, or null.
  uint64_t seen_ns;     // Off the processor, by the records that were read since `wall_ns`.
  // As of the last time that the thread left protection, or with `records` a little earlier:
  uint64_t wall_ns;
  os::ThreadUse use;
};

// With --adaptive: what it takes to tell how much of a thread's time its hooks take.
struct Weighing {
  uint64_t cpu_ns_before_ring;
  uint64_t looked_at;       // When the ring was last looked at for a burst of calls,
  uint32_t looked_words;    // and how full it was.
  bool is_costly_for_good;  // In the last ring, by functions that cannot be muted.
};

struct Thread {
  uint64_t state;
  uint64_t last_ticks;  // Never later than the last event.
  format::Ring* ring;
  uintptr_t low;  // From here up to the base, addresses are known to be on the current stack.

  Stack* stack;
  bool is_paused;
  bool is_calibrating;
  bool is_ending;
  bool has_own_name;
  uint64_t stolen_at;   // When another thread took over the current stack's fiber, or 0.
  uint64_t now;         // While protected: the time that events get.
  uint32_t next_stop;   // The ring's limit. Lower early on, to see the name, and with --adaptive.
  LiveSegment segment;  // Of the ring; null until the thread's first event in this process.
  Summary* summary;

  uint32_t wakings;       // As many as the process has had, if the shadow stack is up to date.
  uint32_t ending_id;     // The system's id, once it is ending.
  uint64_t woken_at;      // The end of the last silence, until the calls open then have been found.
  uint64_t paused_hooks;  // Entry hooks since the pause began.
  void* closed_segment;   // Where its last ring was, which an interrupted hook may yet write to.

  Thread* next;
  Thread* next_ending;
  Site overflow_site;
  CpuWatch cpu_watch;
  os::StackRange signal_stack;  // Where its samples have left copies of its registers.
  Weighing weighing;
  Review* review;                 // With --adaptive, once the thread has been sampled.
  OpenArguments* open_arguments;  // With --args, once it has recorded any.

  State load_state() const { return State(arch::load(state)); }
  Frame* top() const { return load_state().top(); }
};

// Never null in a thread that runs: these two have a ring with no room, and catch the rest.
extern TICKTREE_HIDDEN Thread unknown_thread;  // Has had no event yet.
extern TICKTREE_HIDDEN Thread ignored_thread;  // Is inside the runtime, or could not be set up.
extern TICKTREE_HIDDEN TICKTREE_THREAD_LOCAL os::PerThread<Thread*> this_thread;

// Calls `visit(first, end)` for the frames of each open stack, outermost first.
template <typename Visit>
void for_each_open_span(const Thread& thread, Visit visit) {
  for (const Stack* done = nullptr; done != thread.stack;) {
    const Stack* stack = thread.stack;
    while (stack->interrupted != done) stack = stack->interrupted;
    visit(stack->frames + 1, (stack == thread.stack ? thread.top() : stack->top) + 1);
    done = stack;
  }
}

// Whether neither a pause nor a rule has collection off where the thread is.
TICKTREE_ALWAYS_INLINE bool is_collecting(const Thread& thread) {
  return !thread.is_paused && !(thread.top()->ignores & kPlain);
}

// Whether a call that leaves no frame is still counted.
inline bool is_tallied(const Thread& thread, const Frame& top, const Site& site) {
  return (site.flags & kMuted) && !(top.ignores & kPlain) && !thread.is_paused;
}

// The hot path's commit: one word, and a frame pushed or popped.
TICKTREE_ALWAYS_INLINE bool commit_word(Thread& thread, State state, format::Word word,
                                        int frames) {
  format::Ring& ring = *thread.ring;
  const size_t index = state.index();
  if (index >= arch::load(ring.header.limit) || !arch::swap_if(ring.words[index], 0U, word))
      [[unlikely]]
    return false;
  return arch::swap_if(thread.state, state.bits, state.after(1, frames).bits);
}

TICKTREE_ALWAYS_INLINE bool commit(Thread& thread, State state, uint32_t code, uint64_t now,
                                   int frames) {
  if (now - thread.last_ticks > format::kTimeMask ||
      !commit_word(thread, state, format::event_word(code, now), frames)) [[unlikely]]
    return false;
  thread.last_ticks = now;
  return true;
}

TICKTREE_ALWAYS_INLINE void fill_frame(Frame* top, const Site& site, uintptr_t cfa, uintptr_t sp,
                                       uint64_t now) {
  Frame& frame = top[1];
  TICKTREE_CHECK(frame.key != kCeiling);
  frame.entered = now;
  frame.sp = sp;
  frame.cfa = cfa;
  frame.key = cfa == top->cfa ? top->key - 1 : cfa;
  frame.function = site.function;
  frame.slot = site.rule.return_slot(cfa);
  frame.return_address = *frame.slot;
  static_assert(offsetof(Frame, ignores) - offsetof(Frame, id) == 6 &&
                offsetof(Site, ignores) - offsetof(Site, id) == 6);
  *reinterpret_cast<uint64_t*>(&frame.id) = *reinterpret_cast<const uint64_t*>(&site.id);
}

}  // namespace ticktree::runtime
