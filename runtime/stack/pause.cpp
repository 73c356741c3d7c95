#include "runtime/stack/pause.h"

#include "runtime/base/upcalls.h"
#include "runtime/stack/stacks.h"
#include "runtime/stream/stream.h"

namespace ticktree::runtime {
namespace {

// The thread may have been waiting since `switched`, and that time belongs to the new state.
void switch_pause(Thread& thread, uint64_t switched) {
  const uint64_t now = thread.now;
  if (switched && switched < now)
    thread.now = switched > thread.last_ticks ? switched : thread.last_ticks;
  emit_counts(thread);
  if (thread.is_paused) {
    emit(thread, format::kSuspend, 0);
    replay_stacks(thread, [](Thread& emptied) { emptied.is_paused = false; });
  } else {
    replay_stacks(thread, [](Thread& emptied) {
      emit_pause(emptied);
      emptied.is_paused = true;
    });
  }
  thread.paused_hooks = 0;
  thread.now = now;
}

}  // namespace

uint64_t silent_pause_ticks;

void follow_pause(Thread& thread) {
  if ((arch::load(process->paused) != 0) != thread.is_paused)
    switch_pause(thread, arch::load(process->switched_ticks));
}

void follow_waking(Thread& thread, bool is_new) {
  const uint32_t latest = arch::load(wakings);
  if (thread.wakings == latest && !is_new) return;
  thread.woken_at = latest ? upcall::claim_waking() : 0;
  if (thread.wakings == latest) return;
  thread.wakings = latest;
  thread.paused_hooks = 0;
  if (!thread.segment.payload) {
    thread.is_paused = false;
  } else if (!is_new && !thread.is_paused) {  // It ran no hook between the pause and the silence.
    switch_pause(thread, arch::load(silent_pause_ticks));
  }
  forget_frames(thread);
}

}  // namespace ticktree::runtime
