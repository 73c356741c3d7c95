// The start of recording, forks, and the end of threads and of the process.
#include "runtime/process.h"

#include "runtime/calibration.h"
#include "runtime/drain.h"
#include "runtime/journal.h"
#include "runtime/plan.h"
#include "runtime/protected.h"
#include "runtime/settings.h"
#include "runtime/slots.h"
#include "runtime/slowest.h"
#include "runtime/stacks.h"
#include "runtime/stream.h"
#include "runtime/summary.h"
#include "runtime/text.h"
#include "runtime/threads.h"

namespace ticktree::runtime {
namespace {

format::ProcessHeader unmapped_header;
bool is_loaded;
bool has_recorded;  // In this process or one that it was forked from.
bool has_bare_hooks;
bool exiting;

void load_once() {
  if (is_loaded) return;
  is_loaded = true;
  os::watch_process(&gate, sizeof gate);
  read_settings();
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
  if (counter_is_unfit) flag(Diagnostic::kOsClock);
  if (!parent) count(Diagnostic::kBadSetting, settings.rejected);
}

// For what should not start a recording in a thread that has none.
template <typename Work>
void if_recorded(const Work& work) {
  if (arch::load(gate.started) && this_thread != &unknown_thread) protect(work);
}

void note_exit() {
  arch::store(exiting, true);
  process->latest = read_clock_pair();
  process->exit_ticks = process->latest.ticks;
  journal_property("exited", text_of("yes"));  // Sealing gives the others an `exit_ticks` too.
  flush_journal();
  for (Thread* thread = first_thread(); thread; thread = thread->next) {
    if (!thread->block.payload) continue;
    if (!thread->is_ending) refresh_name(*thread);
    const bool is_own = thread->ring->header.thread_id == os::thread_id();
    if (!thread->block.is_mapped() && !is_own) rescue_ring(*thread);
  }
  flush_process_header();
}

}  // namespace

Gate gate;
format::ProcessHeader* process = &unmapped_header;

format::ClockPair read_clock_pair() {
  format::ClockPair best = {};
  if (process->clock == format::Clock::kOs) {
    best.ticks = best.nanoseconds = os::clock_ns();
    return best;
  }
  // The tighter of two brackets, in case the thread was interrupted in one.
  uint64_t narrowest = ~uint64_t{0};
  for (int attempt = 0; attempt < 2; ++attempt) {
    const uint64_t before = arch::read_counter();
    const uint64_t nanoseconds = os::clock_ns();
    const uint64_t width = arch::read_counter() - before;
    if (width < narrowest) best = {before + width / 2, nanoseconds};
    if (width < narrowest) narrowest = width;
  }
  return best;
}

void start_recording(HookShape shape) {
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
  arch::store(gate.recording, 1);
  arch::store(gate.counter_hooks, process->clock == format::Clock::kCounter);
  if (!has_recorded) {
    calibrate(shape);
    process->paused = settings.starts_paused;
  }
  process->latest = read_clock_pair();
  has_recorded = true;
  arch::store(gate.started, 1);
}

bool is_exiting() { return arch::load(exiting); }

void on_load() {
  os::call_protected(
      [](void* /*unused*/) {
        Thread* const thread = this_thread;
        this_thread = &ignored_thread;
        const Lock lock(gate.start_lock);
        load_once();
        this_thread = thread;
      },
      nullptr, nullptr);
}

void on_exit() {
  if (!arch::load(gate.started)) return;
  if (this_thread == &unknown_thread)
    return os::call_protected([](void*) { note_exit(); }, nullptr, nullptr);
  protect([](Thread& thread) {
    retry_save(thread);
    note_exit();
  });
}

void on_fork_child() {
  // Where the kernel has wiped the gate, another fork handler may have started us again.
  if (arch::load(gate.started) && process->pid == os::process_id()) return;
  arch::zero_bytes(&gate, sizeof gate);
  // The fork may have come from a signal handler, with a hook about to write to this ring.
  if (const Block& block = this_thread->block; block.is_mapped())
    os::make_private(static_cast<format::ChunkHeader*>(block.payload) - 1, format::kSegmentBytes);
}

void on_thread_exit() {
  if_recorded([](Thread& thread) {
    pop_all_frames(thread);
    refresh_name(thread);
    retire_thread(thread);
  });
}

void on_crash() {
  Thread& thread = *this_thread;
  // The child of a vfork has its parent's rings.
  if (!arch::load(gate.recording) || !thread.block.payload || process->pid != os::process_id())
    return;
  refresh_name(thread);
  thread.ring->header.aborted = 1;
}

bool is_flight_recorder() { return settings.mode == format::Mode::kFlight; }

}  // namespace ticktree::runtime
