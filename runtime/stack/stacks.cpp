#include "runtime/stack/stacks.h"

#include "runtime/base/containers.h"
#include "runtime/base/upcalls.h"
#include "runtime/sites/plan.h"
#include "runtime/sites/sites.h"
#include "runtime/stream/stream.h"
#include "runtime/stream/threads.h"

namespace ticktree::runtime {
namespace {

constexpr size_t kFirstCapacity = 62;  // With its Stack, that fills a page.

Map<Stack*> by_base;
Stack* free_stacks;

void set_top(Thread& thread, const Frame* top) {
  const State state = thread.load_state();
  arch::store(thread.state, state.renewed(top, state.index()).bits);
}

// From here to `claim`, the caller holds the stacks lock.

Stack* new_stack(uintptr_t base) {
  Stack* stack = free_stacks;
  if (stack) {
    free_stacks = stack->next_free;
  } else {
    static_assert(sizeof(Stack) <= 2 * sizeof(Frame));
    auto* memory =
        static_cast<Frame*>(os::Memory::allocate_for_good((kFirstCapacity + 2) * sizeof(Frame)));
    if (!memory) return nullptr;
    stack = reinterpret_cast<Stack*>(memory);
    stack->frames = memory + 2;
    stack->capacity = kFirstCapacity;
    stack->frames[kFirstCapacity - 1].key = kCeiling;
  }
  *stack = {stack->frames, stack->capacity, stack->frames, base, base};
  Frame& root = stack->frames[0];
  const uint16_t ignores = kDropped | (plan_starts_off() ? kPlain : 0);
  root = {base, base, 0, ~uintptr_t{0}, &root.return_address, 0, 0, 0, 0, ignores};
  stack->is_parked = true;
  return stack;
}

void add_to_free(Stack& stack) {
  stack.next_free = free_stacks;
  free_stacks = &stack;
}

void free_stack(Stack& stack) {
  Stack** const listed = by_base.at(hash_of(stack.base));
  if (listed && *listed == &stack) *listed = nullptr;
  add_to_free(stack);
}

// The old array is left as it is: an interrupted hook may yet write a frame to it.
bool enlarge(Stack& stack, size_t frame_count, size_t capacity) {
  auto* frames = static_cast<Frame*>(os::Memory::allocate_for_good(capacity * sizeof(Frame)));
  if (!frames) return false;
  arch::copy_bytes(frames, stack.frames, frame_count * sizeof(Frame));
  frames[capacity - 1].key = kCeiling;
  stack.frames = frames;
  stack.capacity = capacity;
  return true;
}

// The other thread has made no call since the fiber left it, so it does not know yet.
void copy_from_owner(Stack& stack, Stack& copy, uint64_t now) {
  Thread& owner = *stack.owner;
  const auto size = static_cast<size_t>((stack.is_parked ? stack.top : owner.top()) - stack.frames);
  if (copy.capacity >= stack.capacity || enlarge(copy, 1, stack.capacity)) {
    arch::copy_bytes(copy.frames + 1, stack.frames + 1, size * sizeof(Frame));
    copy.top = copy.frames + size;
  }
  stack.is_stolen = true;
  if (stack.is_parked) return;
  arch::exchange(owner.stolen_at, now);
  arch::store(owner.ring->header.limit, 0);
}

Stack* claim(Thread& thread, uintptr_t base) {
  Stack** const listed = by_base.at(hash_of(base));
  if (!listed) return nullptr;
  Stack* stack = *listed;
  if (!stack || stack->owner) {
    stack = new_stack(base);
    if (!stack) return nullptr;
    if (*listed) copy_from_owner(**listed, *stack, thread.now);
    *listed = stack;
  }
  stack->owner = &thread;
  return stack;
}

void park(Thread& thread) {
  const Lock lock(gate.stacks_lock);
  thread.stack->top = thread.top();
  thread.stack->low = thread.low;
  thread.stack->is_parked = true;
  arch::store(thread.stolen_at, 0);
}

// `top` is as far as the stream has the stack's frames.
void make_current(Thread& thread, Stack& stack, const Frame* top) {
  const Lock lock(gate.stacks_lock);
  thread.stack = &stack;
  thread.low = stack.low;
  set_top(thread, top);
}

void resume_frames(Thread& thread) {
  Stack& stack = *thread.stack;
  while (thread.top() != stack.top) emit_resume(thread);
  const Lock lock(gate.stacks_lock);
  stack.is_parked = false;
  if (stack.is_stolen) arch::store(thread.stolen_at, thread.now);
}

void suspend_frames(Thread& thread) {
  park(thread);
  while (thread.top() != thread.stack->frames) emit(thread, format::kSuspend, -1);
}

// Lets go of a suspended stack: it waits for its fiber, unless it has nothing to remember.
void release(Stack& stack) {
  const Lock lock(gate.stacks_lock);
  stack.owner = nullptr;
  stack.interrupted = nullptr;
  if (stack.is_stolen || stack.top == stack.frames) free_stack(stack);
}

void return_to_interrupted(Thread& thread) {
  Stack& handler = *thread.stack;
  suspend_frames(thread);
  make_current(thread, *handler.interrupted, handler.interrupted->top);
  resume_frames(thread);
  release(handler);
}

void replace_current(Thread& thread, Stack& next) {
  Stack& previous = *thread.stack;
  suspend_frames(thread);
  next.interrupted = previous.interrupted;
  make_current(thread, next, next.frames);
  release(previous);
  resume_frames(thread);
}

// A stack with no base stands in until the first unwinding finds the real one.
Stack* placeholder(Thread& thread) {
  const Lock lock(gate.stacks_lock);
  Stack* const stack = new_stack(0);
  if (stack) stack->owner = &thread;
  return stack;
}

}  // namespace

bool open_stacks(Thread& thread, bool is_reused) {
  if (thread.stack && !is_reused) {
    for_each_open_span(thread, [](Frame* first, const Frame* end) {
      for (; first != end; ++first) first->entered = 0;
    });
    return true;
  }
  if (thread.stack) {
    pop_all_frames(thread);
    return true;
  }
  Stack* const stack = placeholder(thread);
  if (!stack) return false;
  make_current(thread, *stack, stack->frames);
  resume_frames(thread);
  return true;
}

void forget_frames(Thread& thread) {
  if (!thread.stack) return;
  const Lock lock(gate.stacks_lock);
  for (Stack* stack = thread.stack; stack; stack = stack->interrupted) free_stack(*stack);
  Stack& empty = *new_stack(0);  // One of those, so it cannot fail.
  empty.owner = &thread;
  empty.is_parked = false;
  thread.stack = &empty;
  thread.low = 0;
  set_top(thread, empty.frames);
  arch::store(thread.stolen_at, 0);
}

void forget_parked_stacks() {
  const Lock lock(gate.stacks_lock);
  by_base.for_each([](Stack* stack) {
    if (stack && !stack->owner) add_to_free(*stack);
  });
  by_base.clear();
}

bool switch_stack(Thread& thread, uintptr_t base, bool is_handler) {
  for (const Stack* stack = thread.stack; stack; stack = stack->interrupted) {
    if (stack->base != base || stack->is_stolen) continue;
    while (thread.stack != stack) {  // Out of a handler, by siglongjmp.
      pop_dead_frames(thread, thread.stack->frames);
      return_to_interrupted(thread);
    }
    return true;
  }

  // A handler that switches fibers is suspended with the fiber that it interrupted.
  while (!is_handler && thread.stack->interrupted) return_to_interrupted(thread);
  Stack* next = nullptr;
  {
    const Lock lock(gate.stacks_lock);
    next = claim(thread, base);
  }
  if (!next) return false;
  if (!is_handler) {
    replace_current(thread, *next);
    return true;
  }
  park(thread);
  next->interrupted = thread.stack;
  next->frames[0].ignores = thread.top()->ignores;
  make_current(thread, *next, next->frames);
  resume_frames(thread);
  return true;
}

void drop_finished_handlers(Thread& thread) {
  while (thread.stack->interrupted && thread.top() == thread.stack->frames)
    return_to_interrupted(thread);
}

void give_up_if_stolen(Thread& thread) {
  const uint64_t stolen_at = arch::load(thread.stolen_at);
  Stack* const next = stolen_at ? placeholder(thread) : nullptr;
  if (!next) return;
  const uint64_t now = thread.now;
  if (stolen_at < now) thread.now = stolen_at > thread.last_ticks ? stolen_at : thread.last_ticks;
  replace_current(thread, *next);
  thread.now = now;
}

bool grow_stack(Thread& thread) {
  if (thread.top()[1].key != kCeiling) return true;
  const Lock lock(gate.stacks_lock);
  Stack& stack = *thread.stack;
  const auto depth = static_cast<size_t>(thread.top() - stack.frames);
  if (!enlarge(stack, depth + 1, 4 * stack.capacity)) return false;
  set_top(thread, stack.frames + depth);
  return true;
}

void pop_dead_frames(Thread& thread, const Frame* parent) {
  TICKTREE_CHECK(parent >= thread.stack->frames && parent <= thread.top());
  while (thread.top() > parent) {
    // An unended region, or a call whose exit hook was patched away, was not skipped by an
    // exception or longjmp, and so does not count as repaired.
    const bool is_region = thread.top()->flags & kRegion;
    if (is_region) count(Diagnostic::kUnclosedRegions);
    if (thread.top()->flags & kWatched) upcall::on_missed_exit(thread.top()->function);
    const bool is_expected =
        (thread.top()->flags & (kRegion | kWasOpen)) || is_muted(thread.top()->id);
    emit(thread, is_expected ? format::kExit : format::kRepairedExit, -1);
  }
}

void pop_all_frames(Thread& thread) {
  pop_dead_frames(thread, thread.stack->frames);
  while (thread.stack->interrupted) {
    return_to_interrupted(thread);
    pop_dead_frames(thread, thread.stack->frames);
  }
  // The real stack is about to go, and the next thread's may lie anywhere.
  if (Stack* next = placeholder(thread)) replace_current(thread, *next);
}

bool is_open_anywhere(uint32_t first_site, uint64_t since) {
  constexpr ptrdiff_t kFramesSearched = 256;  // At each end of a deep stack.
  const Lock lock(gate.stacks_lock);
  for (const Thread* thread = first_thread(); thread; thread = thread->next) {
    // Its owner goes on meanwhile, but cannot move or leave the array while we hold the lock.
    if (!thread->stack || !thread->segment.payload) continue;
    const Frame* const top = thread->top();
    const Frame* const root = thread->stack->frames;
    for (const Frame* frame = root + 1; frame <= top; ++frame) {
      if (frame - root == kFramesSearched && top - frame > kFramesSearched)
        frame = top - kFramesSearched;
      if (frame->entered <= since && first_site_of(frame->id) == first_site) return true;
    }
  }
  return false;
}

void replay_stacks(Thread& thread, void (*between)(Thread&)) {
  Stack& stack = *thread.stack;
  suspend_frames(thread);
  if (stack.interrupted) {
    make_current(thread, *stack.interrupted, stack.interrupted->top);
    replay_stacks(thread, between);
    park(thread);
    make_current(thread, stack, stack.frames);
  } else {
    between(thread);
  }
  resume_frames(thread);
}

}  // namespace ticktree::runtime
