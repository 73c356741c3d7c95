// The moments of a process's life: its load, its first hook, forks, and the end of threads and of
// itself.
#include "runtime/base/settings.h"
#include "runtime/base/upcalls.h"
#include "runtime/features/sampling/sampling.h"
#include "runtime/features/sampling/windows/inboxes.h"
#include "runtime/hooks/protected.h"
#include "runtime/hooks/silence.h"
#include "runtime/lifecycle/recording.h"
#include "runtime/lifecycle/standby.h"
#include "runtime/os/text.h"
#include "runtime/output/flight_children.h"
#include "runtime/output/journal.h"
#include "runtime/output/storage.h"
#include "runtime/stack/stacks.h"
#include "runtime/stream/stream.h"
#include "runtime/stream/summary.h"
#include "runtime/stream/threads.h"

namespace ticktree::runtime {
namespace {

uint32_t loaded_in;  // The process's id.

void turn_off() {
  arch::store(silence, kOff);
  begin_skipping();
}

void go_on_standby() {
  arch::store(silence, kStandby);
#ifndef _WIN32
  if (os::is_privileged()) return turn_off();
#endif
  const char* const obstacle = enter_standby();
  if (!obstacle) return begin_skipping();
  char line[256];
  TextBuilder(line) << "ticktree: there is no standby, since " << obstacle
                    << ". Nothing is recorded.\n";
  os::warn(line);
  turn_off();
}

void load_once() {
  if (loaded_in) return;
  loaded_in = os::process_id();
  os::watch_process(&gate, sizeof gate);
  const Silence wanted = prepare_recording();
  if (wanted == kOff) turn_off();
  if (wanted == kStandby) go_on_standby();
}

// False for a child that --no-children or the end of `attach` has taken out.
bool stays_recorded() {
  if (settings.is_attached) return !has_parents_recording() || keep_attachment();
  if (!settings.skips_children || (!has_parents_recording() && loaded_in == os::process_id()))
    return true;
  disown_threads();
  close_storage(false);
  forget_journal();
  turn_off();
  return false;
}

void note_exit() {
  arch::store(is_exiting, true);
  read_abandoned_inboxes();
  journal_property("exited", text_of("yes"));  // Sealing gives the others an `exit_ticks` too.
  if (settings.is_attached) end_attachment();
  finish_trace();
}

}  // namespace

void upcall::start_recording(HookShape shape) {
  if (!arch::load(gate.started)) {
    const Lock lock(gate.start_lock);
    load_once();
    if (!gate.started) {
      if (is_dormant() || !stays_recorded() || !open_trace()) return;
      if (settings.is_attached && !has_parents_recording()) begin_attachment();
      open_gate(shape);
    }
  }
  note_hook_shape(shape);
}

void upcall::on_load() {
  os::call_protected(
      [](void* /*unused*/) {
        Thread* const thread = this_thread;
        this_thread = &ignored_thread;
        const Lock lock(gate.start_lock);
        load_once();
        sample_without_hooks();
        this_thread = thread;
      },
      nullptr, nullptr);
}

void upcall::on_exit() {
  if (!arch::load(gate.started)) return;
  if (this_thread == &unknown_thread)
    return os::call_protected(
        [](void*) {
          const Presence presence;
          if (!is_dormant()) note_exit();
        },
        nullptr, nullptr);
  protect([](Thread& thread) {
    arch::store(is_exiting, true);
    stop_sampling_thread(&thread);
    emit_counts(thread);
    retry_save(thread);
    note_exit();
  });
}

void upcall::on_fork_child() {
  // Where the kernel has wiped the gate, another fork handler may have started us again.
  if (arch::load(gate.started) && process->pid == os::process_id()) return;
  arch::zero_bytes(&gate, sizeof gate);
  follow_fork_without_hooks();
  // The fork may have come from a signal handler, with a hook about to write to this ring.
  if (const LiveSegment& segment = this_thread->segment; segment.is_mapped())
    os::make_private(static_cast<format::ChunkHeader*>(segment.payload) - 1, format::kSegmentBytes);
}

void upcall::on_thread_exit() {
  bool is_retired = false;
  if (this_thread != &unknown_thread && arch::load(gate.started)) {
    protect([&is_retired](Thread& thread) {
      stop_sampling_thread(&thread);
      emit_counts(thread);
      pop_all_frames(thread);
      refresh_name(thread);
      retire_thread(thread);
      is_retired = true;
    });
  }
  if (is_retired) return;
  os::call_protected(
      [](void* /*unused*/) {
        stop_sampling_thread(nullptr);
        Thread* const thread = this_thread;
        if (thread != &unknown_thread && thread != &ignored_thread && arch::load(wakings))
          retire_thread(*thread);
      },
      nullptr, nullptr);
}

void upcall::on_crash() {
  Thread& thread = *this_thread;
  // The child of a vfork has its parent's rings.
  if (!arch::load(gate.recording) || process->pid != os::process_id()) return;
  note_flight_crash();
  if (!thread.segment.payload) return;
  refresh_name(thread);
  thread.ring->header.aborted = 1;
}

void upcall::on_recording_abandoned() {
  arch::store(gate.recording, 0);
  close_fast_path();
  flag(Diagnostic::kStoppedThread);
  if (!arch::load(process->exit_ticks)) arch::store(process->exit_ticks, read_clock());
  for (const Thread* thread = first_thread(); thread; thread = thread->next)
    arch::store(thread->ring->header.limit, 0);
}

void upcall::on_thread_abandoned() { this_thread = &ignored_thread; }

}  // namespace ticktree::runtime
