#include "runtime/lifecycle/recording.h"

#include "runtime/base/debug_log.h"
#include "runtime/base/settings.h"
#include "runtime/features/sampling/sampling.h"
#include "runtime/hooks/calibration.h"
#include "runtime/hooks/stubs.h"
#include "runtime/lifecycle/variables.h"
#include "runtime/output/flight_children.h"
#include "runtime/output/journal.h"
#include "runtime/output/slots.h"
#include "runtime/output/storage.h"
#include "runtime/sites/plan.h"
#include "runtime/sites/sites.h"
#include "runtime/stream/counters.h"
#include "runtime/stream/drain.h"
#include "runtime/stream/slowest.h"
#include "runtime/stream/stream.h"
#include "runtime/stream/threads.h"

namespace ticktree::runtime {
namespace {

bool has_recorded;  // In this process or one that it was forked from.
bool has_bare_hooks;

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
  process->is_silent = silence == kSilentPause;
  process->is_attached = settings.is_attached;
  if (parent) process->forked_ticks = read_clock();
  if (counter_is_unfit) flag(Diagnostic::kOsClock);
  if (!parent) count(Diagnostic::kBadSetting, settings.rejected);
}

}  // namespace

Silence prepare_recording() {
  has_recorded = has_bare_hooks = false;
  const Silence wanted = read_settings();
  if (wanted) return wanted;
  open_counters(settings.mutes);
  prepare_sampling();
  return kNotSilent;
}

bool has_parents_recording() { return has_recorded; }

bool open_trace() {
  if (!open_sites()) return false;
  prepare_stand_ins();
  if (has_recorded) disown_threads();
  begin_header();
  open_storage(has_recorded);
  open_slots(settings.mode == format::Mode::kFlight && join_flight_family());
  open_drain();
  open_slowest();
  open_journal();
  arm_stubs();
  open_sampling(has_recorded);
  return true;
}

void open_gate(HookShape shape) {
  arch::store(gate.recording, 1);
  if (!silence) open_fast_path();
  if (!has_recorded) {
    has_bare_hooks = shape == HookShape::kBare;
    calibrate(shape);
    process->paused = settings.starts_paused;
  }
  process->latest = read_clock_pair();
  has_recorded = true;
  arch::store(gate.started, 1);
  DebugLog() << "recording in mode " << static_cast<uint32_t>(settings.mode) << " by clock "
             << static_cast<uint32_t>(process->clock) << "; a call's hooks cost "
             << (process->hook_cost.inside + process->hook_cost.outside) / 256 << " ticks"
             << (gate.restart_offset ? ", as restartable sequences" : "");
}

void note_hook_shape(HookShape shape) {
  // An allocation or a tag may come before the first hook, and says nothing of the hooks' shape.
  if (shape == HookShape::kBare && !arch::load(has_bare_hooks) &&
      !arch::exchange(has_bare_hooks, true))
    calibrate(shape);
}

void finish_trace() {
  process->latest = read_clock_pair();
  process->exit_ticks = process->latest.ticks;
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
  DebugLog() << "ending with " << site_count() << " sites and " << storage_size() << " bytes";
}

}  // namespace ticktree::runtime
