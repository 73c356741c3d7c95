#include "runtime/features/arguments/arguments.h"

#include "runtime/hooks/hook.h"
#include "runtime/hooks/protected.h"
#include "runtime/stack/repair.h"
#include "runtime/stack/stacks.h"
#include "runtime/stream/open_arguments.h"
#include "runtime/stream/stream.h"

// Stores the low halves of the eight vector registers that hold arguments.
extern "C" TICKTREE_HIDDEN void ticktree_save_vectors(uint64_t* values);

namespace ticktree::runtime {
namespace {

using format::PayloadWriter;

// Whether the frame on top is the call's own. It is not if the call was dropped, or if a signal
// handler has just run and its empty stack is still the current one.
TICKTREE_ALWAYS_INLINE bool is_on_top(State state, const Call& call) {
  const Frame& top = *state.top();
  return top.sp == call.at.sp && top.function == call.function && top.id;
}

TICKTREE_NOINLINE void record_arguments_protected(const Call& call, const PayloadWriter& payload) {
  protect([&](Thread& thread) {
    drop_finished_handlers(thread);
    if (!is_on_top(thread.load_state(), call) || !is_collecting(thread)) return;
    if (!thread.open_arguments)
      thread.open_arguments =
          static_cast<OpenArguments*>(os::Memory::allocate_for_good(sizeof(OpenArguments)));
    emit_payload(thread, format::kArguments, payload);
    if (thread.open_arguments)
      remember_arguments(thread, thread.top(), thread.ring->header.start_ticks,
                         thread.load_state().index() - payload.words(), payload.words());
  });
}

TICKTREE_ALWAYS_INLINE void record_arguments(const Call& call, const PayloadWriter& payload) {
  Thread& thread = *this_thread;
  if (!arch::load(gate.recording) || !thread.segment.payload) return;
  const State state = thread.load_state();
  if (!is_on_top(state, call) || !is_collecting(thread)) [[unlikely]] {
    if (thread.stack->interrupted) record_arguments_protected(call, payload);
    return;
  }
  const uint64_t chunk = thread.ring->header.start_ticks;
  if (thread.open_arguments &&
      try_commit_payload(thread, state, format::event_word(format::kArguments, thread.last_ticks),
                         payload)) [[likely]]
    return remember_arguments(thread, state.top(), chunk, state.index() + 1, payload.words());
  record_arguments_protected(call, payload);
}

// Frames that an exception skipped may still lie above the call's own, and have to go first.
TICKTREE_NOINLINE void record_result_generally(const Call& call, const PayloadWriter& payload) {
  if (const Thread* const thread = this_thread; is_in_order(thread)) {
    const Frame& top = *thread->top();
    if (thread->is_paused ||
        ((top.ignores & kPlain) && call.at.sp >= thread->low && call.at.sp < top.cfa))
      return;
  }
  protect(call.function ? HookShape::kArguments : HookShape::kBare, [&](Thread& thread) {
    const SiteRequest request = {SiteRequest::kAnonymous};
    const Site& site = learn_site(call, request, thread.overflow_site);
    const Frame* const frame = repair_for_exit(thread, call, site, false);
    if (!frame) return;
    pop_dead_frames(thread, frame);
    if (is_collecting(thread)) emit_payload(thread, format::kResult, payload);
  });
}

TICKTREE_ALWAYS_INLINE void record_result(const Call& call, const PayloadWriter& payload) {
  Thread& thread = *this_thread;
  const State state = thread.load_state();
  if (arch::load(gate.recording) && thread.segment.payload && is_on_top(state, call) &&
      (!is_collecting(thread) ||
       try_commit_payload(thread, state, format::event_word(format::kResult, thread.last_ticks),
                          payload))) [[likely]]
    return;
  record_result_generally(call, payload);
}

TICKTREE_ALWAYS_INLINE Capture capture_of_hook(uintptr_t pc, bool is_exit, uintptr_t caller,
                                               HookShape shape) {
  const Capture* const known = known_captures.find(pc);
  return known ? *known : learn_hook_capture(pc, is_exit, caller, shape);
}

TICKTREE_ALWAYS_INLINE arch::Registers frame_registers(const SavedRegisters& saved) {
  return {saved.values[format::kReturnAddress], saved.values[format::kRsp],
          saved.values[format::kRbp]};
}

// The trampoline's frame, as OPEN_FRAME lays it out. After the call, %rax holds the result.
void record_import(const Foreign& foreign, const uintptr_t* frame, const Call& call, bool is_exit) {
  const Capture* const known = known_captures.find(reinterpret_cast<uintptr_t>(&foreign) + is_exit);
  const Capture capture = known ? *known : learn_import_capture(foreign, is_exit, frame[1]);
  if (!capture.readings) return;
  SavedRegisters saved;
  ticktree_save_vectors(saved.values + format::kXmm0);
  int slot = -2;
  constexpr format::Register kPushed[] = {format::kRax, format::kRdx, format::kRcx, format::kRsi,
                                          format::kRdi, format::kR8,  format::kR9};
  for (const format::Register number : kPushed) saved.values[number] = frame[slot--];
  saved.values[format::kRsp] = reinterpret_cast<uintptr_t>(frame + 1);
  saved.values[format::kZeroRegister] = 0;
  HostMemory memory(*this_thread, call.at.sp);
  PayloadWriter payload(capture.layout);
  read_values(capture, saved, memory, payload);
  is_exit ? record_result(call, payload) : record_arguments(call, payload);
}

}  // namespace

// These two return false if they did nothing, and the ordinary hook then runs.
extern "C" TICKTREE_HIDDEN bool ticktree_enter_with_values(const SavedRegisters& saved,
                                                           bool is_bare) {
  const arch::Registers at = frame_registers(saved);
  const Call call = {
      at, is_bare ? *reinterpret_cast<const uintptr_t*>(at.sp) : saved.values[format::kRsi],
      is_bare ? 0 : saved.values[format::kRdi]};
  const Capture capture =
      capture_of_hook(at.pc, false, call.key, is_bare ? HookShape::kBare : HookShape::kArguments);
  if (!capture.readings) return false;
  HostMemory memory(*this_thread, at.sp);
  PayloadWriter payload(capture.layout);
  read_values(capture, saved, memory, payload);
  enter(call);
  record_arguments(call, payload);
  return true;
}

extern "C" TICKTREE_HIDDEN bool ticktree_leave_with_values(const SavedRegisters& saved,
                                                           bool is_bare) {
  const arch::Registers at = frame_registers(saved);
  const Call call = {at, kExitKey, is_bare ? 0 : saved.values[format::kRdi]};
  // A hook that was jumped to returns to the function's caller, whose captures are not its own.
  if (!is_bare && at.pc == saved.values[format::kRsi]) return false;
  const Capture capture =
      capture_of_hook(at.pc, true, at.pc, is_bare ? HookShape::kBare : HookShape::kArguments);
  if (!capture.readings) return false;
  HostMemory memory(*this_thread, at.sp);
  PayloadWriter payload(capture.layout);
  read_values(capture, saved, memory, payload);
  record_result(call, payload);
  is_bare ? leave<HookShape::kBare>(at, 0, false)
          : leave<HookShape::kArguments>(at, call.function, false);
  return true;
}

void record_import_arguments(const Foreign& foreign, const uintptr_t* frame, const Call& call) {
  record_import(foreign, frame, call, false);
}

void record_import_result(const Foreign& foreign, const uintptr_t* frame, const Call& call) {
  record_import(foreign, frame, call, true);
}

}  // namespace ticktree::runtime
