#include "runtime/lifecycle/standby.h"

#include "runtime/base/debug_log.h"
#include "runtime/base/settings.h"
#include "runtime/base/upcalls.h"
#include "runtime/features/adaptive/muting.h"
#include "runtime/features/arguments/captures.h"
#include "runtime/features/sampling/sampling.h"
#include "runtime/features/standby/greeting.h"
#include "runtime/features/standby/request.h"
#include "runtime/features/standby/silent_pause.h"
#include "runtime/hooks/patching.h"
#include "runtime/hooks/protected.h"
#include "runtime/hooks/silence.h"
#include "runtime/hooks/stubs.h"
#include "runtime/lifecycle/recording.h"
#include "runtime/output/flight_children.h"
#include "runtime/output/journal.h"
#include "runtime/output/slots.h"
#include "runtime/output/storage.h"
#include "runtime/sites/plan.h"
#include "runtime/stack/call_chain.h"
#include "runtime/stack/stacks.h"
#include "runtime/stream/slowest.h"
#include "runtime/stream/summary.h"
#include "runtime/stream/threads.h"
#include "trace/format/attachment.h"

namespace ticktree::runtime {
namespace {

constexpr uint64_t kNsBetweenLooks = 10'000'000;  // At whether `attach` is still there.

bool is_offered;
bool is_attached;      // Unlike the setting, only until the detachment is complete.
bool may_patch;        // As the process itself was started.
uint32_t attached_in;  // The process's id.
uint64_t looked_at_ns;
size_t unrestored_hooks;
format::Text variables;

void close_trace() {
  const bool is_own = gate.started;
  close_fast_path();
  arch::store(gate.recording, 0);
  if (is_own) {
    if (has_storage_failed()) flag(Diagnostic::kDetachedEarly);
    for (Thread* thread = first_thread(); thread; thread = thread->next) retry_save(*thread);
    end_attachment();
    finish_trace();
    for (Thread* thread = first_thread(); thread; thread = thread->next) discard_summary(*thread);
    close_slowest();
    close_slots();
  }
  if (!is_own) disown_threads();
  close_rings();
  forget_journal();
  leave_flight_family();
  close_storage(is_own);
  arch::store(gate.started, 0);
}

// Under the attach lock, and with no Presence.
void detach() {
  if (!is_attached) return;
  arch::exchange(silence, uint32_t{kStandby});
  close_fast_path();
  for (unsigned attempt = 0; arch::load(gate.protected_threads); ++attempt) os::back_off(attempt);
  stop_capturing();
  restore_all_functions();
  settings.may_patch = may_patch;
  begin_skipping();
  DebugLog() << "back on standby";
  close_trace();
  arch::store(is_attached, false);
}

// Only now, and not at the detachment: a hook that was interrupted then may have been reading them.
void forget_last_recording() {
  forget_all_sites();
  forget_chains();
  forget_histories();
  forget_stubs();
  forget_parked_stacks();
  distrust_frames();
}

// Leaves it to the first protected thread to start the recording.
void attach(format::Text request) {
  const Lock lock(gate.start_lock);
  unrestored_hooks = end_skipping();
  forget_last_recording();
  use_variables(request);
  release_file(variables);
  variables = request;
  arch::zero_bytes(&settings, sizeof settings);
  settings.is_attached = true;
  prepare_recording();
  settings.may_patch &= may_patch;
  settings.patches &= may_patch;
  attached_in = os::process_id();
  arch::store(is_attached, true);
  arch::fetch_add(wakings, 1);
  arch::store(silence, kNotSilent);
}

bool is_leaving() { return is_dormant() || has_storage_failed() || !is_attach_alive(); }

// Returns the request, if it has been taken up.
format::Text serve(uint64_t token) {
  const format::Text request = token && is_offered ? read_request(token) : format::Text{};
  const Lock lock(gate.attach_lock);
  // A forked child that has recorded nothing yet is free for whoever asks for it.
  const bool is_free = request.data && attached_in != os::process_id() && !arch::load(gate.started);
  if (is_attached && !arch::load(is_exiting) && (is_free || is_leaving())) detach();
  if (!request.data) return {};
  if (!is_attached) {
    attach(request);
    return request;
  }
  answer_request(request, format::kBusyAnswer);
  release_file(request);
  return {};
}

}  // namespace

const char* enter_standby() {
  may_patch = settings.may_patch;
  const char* const obstacle = offer_standby();
  is_offered = !obstacle;
  return obstacle;
}

void begin_attachment() {
  count(Diagnostic::kHooksNotRestored, unrestored_hooks);
  list_threads(process->started.ticks);
  greet_threads();
}

void end_attachment() { count(Diagnostic::kIdleThreads, end_greetings()); }

bool keep_attachment() {
  if (!settings.skips_children && is_attach_alive()) return true;
  arch::store(silence, kStandby);
  return false;
}

void upcall::wake() { end_silent_pause(); }

uint64_t upcall::claim_waking() {
  start_sampling_thread();
  return claim_greeting();
}

void upcall::after_protection() {
  if (!arch::load(is_attached) || arch::load(is_exiting)) return;
  const uint64_t now = os::clock_ns();
  if (!is_dormant() && now - arch::load(looked_at_ns) < kNsBetweenLooks) return;
  arch::store(looked_at_ns, now);
  // The child of a vfork shares our memory, and not our descriptors.
  if (arch::load(gate.started) && process->pid != os::process_id()) return;
  const Lock lock(gate.attach_lock);
  if (is_attached && is_leaving()) detach();
}

void upcall::on_request(uint64_t token) {
  os::call_protected(
      [](void* argument) {
        Thread* const thread = this_thread;
        this_thread = &ignored_thread;
        const format::Text request = serve(*static_cast<uint64_t*>(argument));
        this_thread = thread;
        // This starts the recording, or ends a silent pause.
        protect([request](Thread& /*thread*/) {
          if (request.data) answer_request(request, format::kBegunAnswer);
        });
      },
      &token, nullptr);
}

}  // namespace ticktree::runtime
