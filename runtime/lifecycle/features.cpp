// Tells each feature of the moments in a thread's life that concern it.
#include "runtime/base/settings.h"
#include "runtime/base/upcalls.h"
#include "runtime/features/adaptive/markup_hosts.h"
#include "runtime/features/adaptive/muting.h"
#include "runtime/features/adaptive/review.h"
#include "runtime/features/sampling/sampling.h"
#include "runtime/features/sampling/windows/inboxes.h"
#include "runtime/features/standby/silent_pause.h"
#include "runtime/features/waits/off_cpu.h"
#include "runtime/hooks/calibration.h"
#include "runtime/hooks/patching.h"
#include "runtime/hooks/silence.h"

namespace ticktree::runtime {

bool upcall::may_have_been_off_cpu(const Thread& thread) {
  return runtime::may_have_been_off_cpu(thread);
}

bool upcall::try_record_off_cpu(Thread& thread) { return runtime::try_record_off_cpu(thread); }

uint64_t upcall::before_protection(const Thread& thread) {
  mark_protected(true);
  return thread.cpu_watch.is_on ? switch_position(thread) : 0;
}

void upcall::on_stream_open(Thread& thread) {
  restart_review(thread);
  open_cpu_watch(thread);
#ifdef _WIN64
  start_sampling_thread(thread);
#else
  start_sampling_thread();
#endif
}

void upcall::on_protection_begin(Thread& thread, uint64_t before) {
  if (thread.cpu_watch.is_on) record_off_cpu(thread, before);
  read_inbox();
}

void upcall::on_protection_end(Thread& thread) {
  if (settings.mutes) end_ring_after_burst(thread);
  if (thread.cpu_watch.is_on) restart_cpu_watch(thread);
  read_inbox();
#ifdef TICKTREE_HAS_STANDBY
  if (thread.is_paused) consider_silence(thread);
#endif
}

void upcall::on_ring_start(Thread& thread) {
  if (settings.mutes) begin_weighing(thread);
}

void upcall::on_ring_end(Thread& thread, uint32_t words) {
  if (settings.mutes) review_full_ring(thread, words);
  if (settings.mutes) weigh_ring(thread, words);
  if (words <= ring_limit / 2) return;
  refine_calibration();
  keep_sampling();
}

void upcall::on_new_markup(Thread& thread, const Call& call, bool is_region) {
  keep_timing_host(thread, call, is_region);
}

void upcall::on_missed_exit(uintptr_t function) { note_missed_exit_of(function); }

EntryHook upcall::find_entry_hook(uintptr_t code_start) {
  return runtime::find_entry_hook(code_start);
}

#ifndef TICKTREE_HAS_STANDBY
// With no signal to be woken by, the hooks only ever fall silent for good.
void upcall::wake() {}
uint64_t upcall::claim_waking() { return 0; }
void upcall::after_protection() { mark_protected(false); }
#endif

}  // namespace ticktree::runtime
