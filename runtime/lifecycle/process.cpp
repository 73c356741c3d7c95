// The start of recording, forks, and the end of threads and of the process.
#include "runtime/base/debug_log.h"
#include "runtime/base/settings.h"
#include "runtime/base/upcalls.h"
#include "runtime/features/sampling/sampling.h"
#include "runtime/hooks/calibration.h"
#include "runtime/hooks/protected.h"
#include "runtime/hooks/stubs.h"
#include "runtime/lifecycle/variables.h"
#include "runtime/os/text.h"
#include "runtime/output/journal.h"
#include "runtime/output/slots.h"
#include "runtime/output/storage.h"
#include "runtime/sites/plan.h"
#include "runtime/sites/sites.h"
#include "runtime/stack/stacks.h"
#include "runtime/stream/counters.h"
#include "runtime/stream/drain.h"
#include "runtime/stream/slowest.h"
#include "runtime/stream/stream.h"
#include "runtime/stream/summary.h"
#include "runtime/stream/threads.h"

namespace ticktree::runtime {
namespace {

bool is_loaded;
bool has_recorded;  // In this process or one that it was forked from.
bool has_bare_hooks;

void load_once() {
  if (is_loaded) return;
  is_loaded = true;
  os::watch_process(&gate, sizeof gate);
  read_settings();
  if (settings.mutes) make_room_for_counters();
  prepare_sampling();
}

void begin_header() {
  const format::ProcessHeader* const parent = has_recorded ? process : nullptr;
  const bool counter_is_unfit =
      !parent && !settings.wants_os_clock && !settings.wants_counter && !os::counter_is_fit();
  const format::Clock clock = parent ? parent->clock
                              : settings.wants_os_clock || counter_is_unfit
                                  ? format::Clock::kOs
                                  : format::Clock::kCounter;
  const format::HookCost cost = parent ? parent->hook_cost : format::HookCost{};
  const uint32_t paused = parent ? parent->paused : 0;
  // A child goes on with its parent's first pair, for a longer base line.
  const format::ClockPair started = parent ? parent->started : format::ClockPair{};
  const uint64_t started_unix_ns = parent ? parent->started_unix_ns : 0;

  process = &unmapped_header;
  arch::zero_bytes(process, sizeof *process);
  process->pid = os::process_id();
  process->parent_pid = os::parent_process_id();
  process->mode = settings.mode;
  process->clock = clock;
  process->keeps_slowest = plan_slowest_count();
  process->hook_cost = cost;
  process->paused = paused;
  process->started = parent ? started : read_clock_pair();
  process->started_unix_ns = parent ? started_unix_ns : os::unix_ns();
  if (parent) process->forked_ticks = read_clock();
  if (counter_is_unfit) flag(Diagnostic::kOsClock);
  if (!parent) count(Diagnostic::kBadSetting, settings.rejected);
}

void note_exit() {
  arch::store(is_exiting, true);
  process->latest = read_clock_pair();
  process->exit_ticks = process->latest.ticks;
  journal_property("exited", text_of("yes"));  // Sealing gives the others an `exit_ticks` too.
  flush_journal();
  for (Thread* thread = first_thread(); thread; thread = thread->next) {
    if (!thread->segment.payload) continue;
    if (!thread->is_ending) refresh_name(*thread);
    const bool is_own = thread->ring->header.thread_id == os::thread_id();
    if (!thread->segment.is_mapped() && !is_own) rescue_ring(*thread);
  }
  flush_process_header();
  for (uint32_t i = 0; i < static_cast<uint32_t>(Diagnostic::kCount); ++i) {
    if (process->counters[i])
      DebugLog() << "diagnostic " << i << " counted " << process->counters[i];
  }
  DebugLog() << "exiting with " << site_count() << " sites and " << storage_size() << " bytes";
}

}  // namespace

void upcall::start_recording(HookShape shape) {
  // An allocation or a tag may come before the first hook, and says nothing of the hooks' shape.
  const bool is_new_shape = shape == HookShape::kBare && !arch::load(has_bare_hooks) &&
                            !arch::exchange(has_bare_hooks, true);
  if (is_new_shape && arch::load(gate.started)) calibrate(shape);
  if (arch::load(gate.started)) return;
  const Lock lock(gate.start_lock);
  if (gate.started) return;
  load_once();
  if (!open_sites()) return;
  prepare_stand_ins();
  if (has_recorded) disown_threads();
  begin_header();
  open_storage(has_recorded);
  open_slots();
  open_drain();
  open_slowest();
  open_journal();
  arm_stubs();
  open_sampling(has_recorded);
  arch::store(gate.recording, 1);
  arch::store(gate.counter_hooks, process->clock == format::Clock::kCounter);
  if (!has_recorded) {
    calibrate(shape);
    process->paused = settings.starts_paused;
  }
  process->latest = read_clock_pair();
  has_recorded = true;
  arch::store(gate.started, 1);
  DebugLog() << "recording in mode " << static_cast<uint32_t>(settings.mode) << " by clock "
             << static_cast<uint32_t>(process->clock) << "; a call's hooks cost "
             << (process->hook_cost.inside + process->hook_cost.outside) / 256 << " ticks";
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
    return os::call_protected([](void*) { note_exit(); }, nullptr, nullptr);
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
  if (this_thread == &unknown_thread || !arch::load(gate.started))
    return os::call_protected([](void*) { stop_sampling_thread(nullptr); }, nullptr, nullptr);
  protect([](Thread& thread) {
    stop_sampling_thread(&thread);
    emit_counts(thread);
    pop_all_frames(thread);
    refresh_name(thread);
    retire_thread(thread);
  });
}

void upcall::on_crash() {
  Thread& thread = *this_thread;
  // The child of a vfork has its parent's rings.
  if (!arch::load(gate.recording) || !thread.segment.payload || process->pid != os::process_id())
    return;
  refresh_name(thread);
  thread.ring->header.aborted = 1;
}

void upcall::on_recording_abandoned() {
  arch::store(gate.recording, 0);
  arch::store(gate.counter_hooks, 0);
  flag(Diagnostic::kStoppedThread);
  if (!arch::load(process->exit_ticks)) arch::store(process->exit_ticks, read_clock());
  for (const Thread* thread = first_thread(); thread; thread = thread->next)
    arch::store(thread->ring->header.limit, 0);
}

void upcall::on_thread_abandoned() { this_thread = &ignored_thread; }

}  // namespace ticktree::runtime
