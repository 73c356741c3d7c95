// Records what allocators do: custom ones through <ticktree.h>, and malloc through heap_bridge.h.
// Rules and pauses do not apply here, or a block's two ends could fall on different sides.
#include "runtime/base/settings.h"
#include "runtime/features/heap/bridge.h"
#include "runtime/features/heap/tags.h"
#include "runtime/hooks/dispatch.h"
#include "runtime/hooks/protected.h"
#include "runtime/include/ticktree.h"
#include "runtime/os/text.h"
#include "runtime/output/journal.h"
#include "runtime/stack/call_chain.h"
#include "runtime/stack/repair.h"
#include "runtime/stream/stream.h"
#include "runtime/stream/threads.h"
#include "runtime/unwind/rules.h"

namespace ticktree::runtime {
namespace {

namespace event = format::event;

constexpr uintptr_t kHeapKey = 4;

constexpr uint64_t kTicksBetweenSizes = 1U << 24;  // 3 to 17 ms, by the clock.

bool is_announced;
uint64_t sized_at;

// Tells readers to look for blocks. A forked child repeats its parent's id, which shows that it
// has inherited some.
void announce() {
  if (arch::load(is_announced) || arch::exchange(is_announced, true)) return;
  char pid[16];
  TextBuilder(pid) << os::process_id();
  journal_property("heap", text_of(pid));
}

void emit_resident_size(Thread& thread) {
  announce();
  arch::store(sized_at, thread.now);
  if (const uint64_t bytes = os::resident_bytes()) emit(thread, event::Resident{bytes});
}

bool is_size_due(uint64_t now) {
  return static_cast<int64_t>(now - arch::load(sized_at)) > int64_t{kTicksBetweenSizes};
}

// A free is only ever shown when it is a bad one, so it is not worth a whole chain.
constexpr uint32_t frames_of(uint32_t code) {
  return code == format::kAllocate ? kLongestChain : 4;
}

// Fills in the event's site.
template <typename Typed>
TICKTREE_NOINLINE void record(const arch::Registers& at, Typed typed) {
  if (settings.is_attached) return flag(Diagnostic::kHeapNotAttached);
  const uint32_t limit = frames_of(Typed::kCode);
  await_other_threads();
  if (Thread* const thread = this_thread; is_in_order(thread)) {
    const State state = thread->load_state();
    if ((typed.site = find_chain(*thread, *state.top(), at, limit))) {
      const Event event(*thread, read_clock(), typed);
      if (!is_size_due(event.ticks) && try_commit(*thread, state, event, 0)) return;
    }
  }
  protect([&](Thread& thread) {
    announce();
    settle(thread, {at, kHeapKey, 0}, {SiteRequest::kAnonymous});
    typed.site = learn_chain(thread, at, limit);
    emit(thread, typed);
    if (is_size_due(thread.now)) emit_resident_size(thread);
  });
}

// Most blocks are small, untagged and malloc's, and their words need no loop.
template <format::Code kCode>
TICKTREE_ALWAYS_INLINE bool record_quickly(const arch::Registers& at, uint64_t address,
                                           size_t size) {
  using format::kFieldBits;
  using format::kFieldTag;
  using format::Word;
  Thread& thread = *this_thread;
  if (!arch::load(gate.counter_hooks) || settings.is_attached || size >> kFieldBits ||
      address >> 2 * kFieldBits)
    return false;
  const State state = thread.load_state();
  format::Ring& ring = *thread.ring;
  if (state.index() >= arch::load(ring.header.limit)) return false;
#ifdef __GNUC__
  __builtin_prefetch(ring.words + state.index() + 128, 1);
#endif
  await_other_threads();
  // The time comes first, or a block after a long gap would have its stack walked twice.
  const uint64_t now = arch::read_counter();
  if (now - thread.last_ticks > format::kTimeMask || is_size_due(now)) return false;
  const uint32_t site = find_chain(thread, *state.top(), at, frames_of(kCode));
  if (!site) return false;

  // As in `try_commit`, the first word goes in last.
  constexpr uint32_t kWords = kCode == format::kAllocate ? 5 : 4;
  Word* const words = ring.words + state.index();
  if (!arch::fill_pair(words + kWords - 2,
                       kFieldTag | format::kFieldContinues | static_cast<Word>(address),
                       kFieldTag | static_cast<Word>(address >> kFieldBits)) ||
      (kCode == format::kAllocate &&
       !arch::swap_if(words[2], 0U, kFieldTag | static_cast<Word>(size))) ||
      !arch::fill_pair(words, format::event_word(kCode, now), kFieldTag | site) ||
      !arch::swap_if(thread.state, state.bits, state.after(kWords, 0).bits))
    return false;
  thread.last_ticks = now;
  return true;
}

void allocate(const arch::Registers& at, ticktree_heap heap, const void* block, size_t size,
              size_t alignment, size_t overhead) {
  if (block)
    record(at, event::Allocation{0, size, reinterpret_cast<uintptr_t>(block), current_tag(), heap,
                                 alignment, overhead});
}

void release(const arch::Registers& at, ticktree_heap heap, const void* block) {
  if (block) record(at, event::Free{0, reinterpret_cast<uintptr_t>(block), heap});
}

void reallocate(const arch::Registers& at, ticktree_heap heap, const void* old_block,
                const void* block, size_t size, size_t alignment, size_t overhead) {
  if (block || !size) release(at, heap, old_block);
  allocate(at, heap, block, size, alignment, overhead);
}

}  // namespace

TICKTREE_EXPORT void ticktree_heap_alloc(ticktree_heap heap, const void* block, size_t size,
                                         size_t overhead) {
  allocate(TICKTREE_CALLER_REGISTERS(), heap, block, size, 0, overhead);
}

TICKTREE_EXPORT void ticktree_heap_alloc_aligned(ticktree_heap heap, const void* block, size_t size,
                                                 size_t alignment, size_t overhead) {
  allocate(TICKTREE_CALLER_REGISTERS(), heap, block, size, alignment, overhead);
}

TICKTREE_EXPORT void ticktree_heap_realloc(ticktree_heap heap, const void* old_block,
                                           const void* block, size_t size, size_t overhead) {
  reallocate(TICKTREE_CALLER_REGISTERS(), heap, old_block, block, size, 0, overhead);
}

TICKTREE_EXPORT void ticktree_heap_realloc_aligned(ticktree_heap heap, const void* old_block,
                                                   const void* block, size_t size, size_t alignment,
                                                   size_t overhead) {
  reallocate(TICKTREE_CALLER_REGISTERS(), heap, old_block, block, size, alignment, overhead);
}

TICKTREE_EXPORT void ticktree_heap_free(ticktree_heap heap, const void* block) {
  release(TICKTREE_CALLER_REGISTERS(), heap, block);
}

TICKTREE_EXPORT void ticktree_heap_destroy(ticktree_heap heap) {
  if (heap) record(TICKTREE_CALLER_REGISTERS(), event::DestroyHeap{0, heap});
}

void ticktree_note_allocation_(const arch::Registers& at, uintptr_t address, size_t size,
                               size_t alignment) {
  if (!open_tags && !alignment && record_quickly<format::kAllocate>(at, address, size)) return;
  record(at, event::Allocation{0, size, address, current_tag(), 0, alignment, 0});
}

void ticktree_note_block_(const arch::Registers& at, uint32_t code, uintptr_t address,
                          uint64_t detail) {
  if (code == format::kFree) {
    if (!record_quickly<format::kFree>(at, address, 0)) record(at, event::Free{0, address, 0});
  } else if (code == format::kKeep) {
    record(at, event::Keep{0, address});
  } else if (code == format::kLost) {
    record(at, event::Lost{0, address, detail != 0});
  } else {
    record(at, event::Scanned{});
  }
}

void ticktree_note_trouble_(Diagnostic diagnostic) {
  if (!settings.is_attached) protect([diagnostic](Thread& /*thread*/) { count(diagnostic); });
}

void ticktree_note_resident_size_() {
  if (!settings.is_attached) protect([](Thread& thread) { emit_resident_size(thread); });
}

void ticktree_note_most_private_bytes_(uint64_t bytes) {
  protect([bytes](Thread& /*thread*/) {
    char number[24];
    TextBuilder(number) << bytes;
    journal_property("most_private_bytes", text_of(number));
  });
}

void ticktree_set_hard_step_(HardStep step) { arch::store(hard_step, step); }

bool ticktree_flag_(const char* name, bool otherwise) { return peek_flag(name, otherwise); }

uintptr_t ticktree_frame_of_(const arch::Registers& at) {
  uintptr_t cfa = 0;
  protect([&](Thread& /*thread*/) {
    if (const FrameRule rule = learn_rule(at.pc).rule; rule.kind == FrameRule::kExact)
      cfa = rule.cfa(at);
  });
  return cfa;
}

void ticktree_visit_own_stacks_(void (*visit)(void* context, uintptr_t start, uintptr_t end),
                                void* context) {
  for (const Thread* thread = first_thread(); thread; thread = thread->next) {
    const auto top = reinterpret_cast<uintptr_t>(thread);
    visit(context, top - kProtectedStackBytes, top);
    if (const os::StackRange& lent = thread->signal_stack; lent.base)
      visit(context, lent.low, lent.base);
  }
}

}  // namespace ticktree::runtime
