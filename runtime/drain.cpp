#include "runtime/drain.h"

#include "runtime/calibration.h"
#include "runtime/journal.h"
#include "runtime/muting.h"
#include "runtime/settings.h"
#include "runtime/slots.h"
#include "runtime/summary.h"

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

const format::ChunkHeader& prepare_outgoing(format::Ring& ring, uint32_t size, uint16_t flags) {
  ring.outgoing_header = ring.header;
  ring.outgoing_header.limit = 0;
  ring.outgoing_chunk = {.type = format::ChunkType::kEvents,
                         .flags = flags,
                         .stream = ring.header.stream,
                         .sequence = ring.header.sequence,
                         .written = read_clock_pair()};
  format::finish(ring.outgoing_chunk, &ring.outgoing_header,
                 static_cast<uint32_t>(sizeof ring.outgoing_header + size * sizeof(format::Word)));
  return ring.outgoing_chunk;
}

void drain(Thread& thread, uint32_t size) {
  if (size > format::kRingWords / 2) {
    refine_calibration();
    if (settings.mutes) adapt(thread, size);
  }
  flush_journal();
  if (!dispose(thread, size)) count_lost_events(size);
  flush_process_header();
}

}  // namespace ticktree::runtime
