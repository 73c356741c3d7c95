// One thread's recording: its ring, and its shadow of the real stack.
//
// A signal handler may run hooks between any two instructions of another hook, and need not
// return. So no hook marks itself busy. It reads `state`, writes its event into an empty word and
// its frame above the top, and commits by swapping `state`; if a handler got in first, one of the
// swaps fails and nothing has happened. Anything more involved is done *protected*: with signals
// blocked, on a stack of our own, and with its time recorded as the runtime's.
#pragma once

#include "runtime/off_cpu.h"
#include "runtime/sites.h"
#include "runtime/storage.h"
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
constexpr uint32_t kRingLimit = format::kRingWords - 64;

struct Summary;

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
  uint64_t stolen_at;  // When another thread took over the current stack's fiber, or 0.
  uint64_t now;        // While protected: the time that events get.
  uint32_t next_stop;  // Early in a thread's life it stops often, to see its name.
  Block block;         // Of the ring; null until the thread's first event in this process.
  Summary* summary;

  Thread* next;
  Thread* next_ending;
  Site overflow_site;
  CpuWatch cpu_watch;
  os::ThreadUse use_before_ring;  // These two with --adaptive.
  uint64_t ns_before_ring;

  State load_state() const { return State(arch::load(state)); }
  Frame* top() const { return load_state().top(); }
};

// Never null in a thread that runs: these two have a ring with no room, and catch the rest.
extern TICKTREE_HIDDEN Thread unknown_thread;  // Has had no event yet.
extern TICKTREE_HIDDEN Thread ignored_thread;  // Is inside the runtime, or could not be set up.
extern TICKTREE_HIDDEN TICKTREE_THREAD_LOCAL os::PerThread<Thread*> this_thread;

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
