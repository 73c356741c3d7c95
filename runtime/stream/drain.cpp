#include "runtime/stream/drain.h"

#include "runtime/base/debug_log.h"
#include "runtime/base/settings.h"
#include "runtime/base/upcalls.h"
#include "runtime/output/journal.h"
#include "runtime/output/slots.h"
#include "runtime/output/storage.h"
#include "runtime/stream/summary.h"

namespace ticktree::runtime {
namespace {

bool timeline_has_stopped;

bool dispose(Thread& thread, uint32_t size) {
  if (settings.mode == format::Mode::kFlight)
    return overwrite_oldest_slot(prepare_outgoing(*thread.ring, size, format::kFillsSegment));
  if (!is_summarizing(thread)) {
    // A short thread's last words are no reason to set megabytes aside.
    if (size > format::kRingWords / 2) keep_spare_slots();
    if (append_chunk(prepare_outgoing(*thread.ring, size, 0), false)) return true;

    DebugLog() << "no room for more events; going on as a summary";
    arch::store(timeline_has_stopped, true);
    flag(Diagnostic::kTimelineStopped);
    if (!process->stopped_ticks) process->stopped_ticks = thread.ring->header.start_ticks;
  }
  return summarize(thread, size);
}

}  // namespace

void open_drain() { timeline_has_stopped = false; }

bool is_summarizing(const Thread& thread) {
  return thread.summary || settings.mode == format::Mode::kSummary ||
         arch::load(timeline_has_stopped);
}

void drain(Thread& thread, uint32_t size) {
  upcall::on_ring_end(thread, size);
  flush_journal();
  if (!dispose(thread, size)) count_lost_events(size);
  flush_process_header();
}

}  // namespace ticktree::runtime
