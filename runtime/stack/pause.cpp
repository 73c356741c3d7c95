#include "runtime/stack/pause.h"

#include "runtime/stack/stacks.h"
#include "runtime/stream/stream.h"

namespace ticktree::runtime {

void follow_pause(Thread& thread) {
  if ((arch::load(process->paused) != 0) == thread.is_paused) return;
  // The thread may have been waiting since, and that time belongs to the new state.
  const uint64_t now = thread.now;
  const uint64_t switched = arch::load(process->switched_ticks);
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
  thread.now = now;
}

}  // namespace ticktree::runtime
