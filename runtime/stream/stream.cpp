#include "runtime/stream/stream.h"

#include "runtime/output/storage.h"
#include "runtime/stream/counters.h"
#include "runtime/stream/drain.h"
#include "runtime/stream/event.h"
#include "runtime/stream/open_arguments.h"
#include "runtime/stream/summary.h"

namespace ticktree::runtime {
namespace {

// Of a deeper stack, this many at each end are restated.
constexpr size_t kRestatedAtEachEnd = 1024;
constexpr uint32_t kFirstStop = 64;

uint32_t last_stream;

// Unlike `try_commit`, overwrites whatever an interrupted hook left behind.
void put(Thread& thread, const Event& event, int frames) {
  const State state = thread.load_state();
  TICKTREE_CHECK(state.index() + sizeof event.words / sizeof(format::Word) <= format::kRingWords);
  TICKTREE_CHECK(event.ticks >= thread.last_ticks);
  TICKTREE_CHECK(frames >= 0 || state.top() > thread.stack->frames);
  format::Word* const words = thread.ring->words + state.index();
  for (size_t i = 0; i < sizeof event.words / sizeof *words; ++i) arch::store(words[i], 0);
  for (uint32_t i = event.size; i--;) arch::store(words[i], event.words[i]);
  thread.state = state.after(event.size, frames).bits;
  thread.last_ticks = event.ticks;
}

template <typename Reopening>
Event reopening(const Thread& thread, uint32_t id, uint64_t entered) {
  const uint64_t age = entered && entered <= thread.now ? thread.now - entered + 1 : 0;
  return {thread, thread.now, Reopening{format::event::Resume{id, age}}};
}

void restate(Thread& thread) {
  if (thread.is_paused)
    return put(thread, reopening<format::event::Restate>(thread, format::kPausedSite, 0), 0);
  size_t depth = 0;
  for_each_open_span(thread, [&](const Frame* first, const Frame* end) { depth += end - first; });
  size_t position = 0;
  for_each_open_span(thread, [&](const Frame* first, const Frame* end) {
    for (const Frame* frame = first; frame != end; ++frame, ++position) {
      if (position < kRestatedAtEachEnd || depth - position <= kRestatedAtEachEnd) {
        put(thread, reopening<format::event::Restate>(thread, frame->id, frame->entered), 0);
        restate_arguments(thread, *frame, static_cast<size_t>(frame - first));
      } else if (position == kRestatedAtEachEnd) {
        put(thread, {thread, thread.now, format::event::Omitted{depth - 2 * kRestatedAtEachEnd}},
            0);
      }
    }
  });
}

// Empties the ring and starts the given chunk in it.
void restart_ring(Thread& thread, uint32_t stream, uint32_t sequence) {
  format::Ring& ring = *thread.ring;
  const State state = thread.load_state();
  set_arguments_aside(thread);
  arch::exchange(ring.header.sequence, format::kDrainingRing);
  const size_t dirty = state.index() + 2 * format::kMaxEventWords + format::kMaxEventPayloadWords;
  arch::zero_bytes(
      ring.words, (dirty < format::kRingWords ? dirty : format::kRingWords) * sizeof(format::Word));
  ring.header.stream = stream;
  ring.header.start_ticks = thread.last_ticks = thread.now;
  thread.state = state.renewed(state.top(), 0).bits;
  restate(thread);
  arch::store(ring.header.sequence, sequence);
  upcall::on_ring_start(thread);
}

// The ring has room for this above its limit.
void put_counts(Thread& thread) {
  format::RingCounters& all = format::counters_of(*thread.ring);
  const uint32_t used = arch::load(all.used);
  for (uint32_t i = 0; i < used; ++i) {
    const format::event::Counted counted = format::RingCounters::read(all.counters[i]);
    if (!counted.calls) continue;
    arch::store(all.being_told, uint64_t{i + 1} << 32 | thread.load_state().index());
    put(thread, {thread, thread.last_ticks, counted}, 0);
    arch::store(all.counters[i], all.counters[i] - counted.calls);
    arch::store(all.being_told, 0);
  }
}

void drain_ring(Thread& thread) {
  put_counts(thread);
  drain(thread, thread.load_state().index());
}

void make_room(Thread& thread) {
  if (thread.load_state().index() >= ring_limit) turn_ring(thread);
}

}  // namespace

void turn_ring(Thread& thread) {
  if (!thread.is_ending) refresh_name(thread);
  drain_ring(thread);
  restart_ring(thread, thread.ring->header.stream, thread.ring->header.sequence + 1);
}

bool open_stream(Thread& thread, uint64_t began) {
  const bool is_reused = thread.segment.payload;
  const bool goes_on = is_reused && is_summarizing(thread);
  if (is_reused && !goes_on) drain_ring(thread);
  if (!is_reused) {
    const LiveSegment segment = create_segment(format::ChunkType::kRing);
    if (!segment.payload) return false;
    install_ring(thread, segment);
  }

  format::EventsHeader& header = thread.ring->header;
  thread.now = is_reused ? began : read_clock();
  if (goes_on) {
    header.earlier_threads += header.earlier_threads < UINT16_MAX;
  } else {
    // The drain may have been the one that stopped the timeline; its totals are saved.
    discard_summary(thread);
    const uint64_t now = thread.now;
    if (thread.woken_at && thread.woken_at < now) thread.now = thread.woken_at;
    restart_ring(thread, arch::fetch_add(last_stream, 1) + 1, 0);
    thread.now = now;
  }
  header.thread_id = os::thread_id();
  thread.has_own_name = thread.has_own_name && !is_reused;
  thread.is_ending = false;
  thread.next_stop = kFirstStop;
  refresh_name(thread);
  upcall::on_stream_open(thread);
  os::watch_this_thread();
  return true;
}

void emit(Thread& thread, uint32_t code, int frames) {
  if (thread.is_paused && frames) {
    const State state = thread.load_state();
    thread.state = state.renewed(state.top() + frames, state.index()).bits;
    return;
  }
  make_room(thread);
  put(thread, Event(thread, thread.now, code), frames);
}

void emit_fields(Thread& thread, format::Code code, const format::Fields& fields) {
  make_room(thread);
  Event event(thread, thread.now, code);
  event.add(fields);
  put(thread, event, 0);
}

void emit_payload(Thread& thread, format::Code code, const format::PayloadWriter& payload) {
  const uint32_t size = payload.words();
  if (thread.load_state().index() + size >= ring_limit) turn_ring(thread);
  // Of these events only a text has a time, and so may need a kClock before it.
  put(thread, {thread, code == format::kLoggedText ? thread.now : thread.last_ticks, code}, 0);
  const State state = thread.load_state();
  format::Word* const words = thread.ring->words + state.index();
  arch::store(words[size], 0);
  for (uint32_t i = size; i--;) arch::store(words[i], payload.word(i));
  thread.state = state.after(size, 0).bits;
}

void emit_counts(Thread& thread) {
  const uint32_t most_words = counters_in_use() * format::RingCounters::kWordsToTell;
  if (!most_words) return;
  if (thread.load_state().index() + most_words >= ring_limit) return turn_ring(thread);
  // The counts are stamped with the last event's time, so that has to be the present.
  put(thread,
      {thread, thread.now,
       format::event::Clock{format::clock_field(thread.now, thread.ring->header.start_ticks), 0}},
      0);
  put_counts(thread);
}

void emit_tally(Thread& thread, uint32_t site) {
  make_room(thread);
  Event event(thread, thread.last_ticks, site);
  event.words[0] = format::kTallyTag | site;
  put(thread, event, 0);
}

void emit_resume(Thread& thread) {
  if (thread.is_paused) return emit(thread, format::kResume, +1);
  make_room(thread);
  const Frame& frame = thread.top()[1];
  put(thread, reopening<format::event::Resume>(thread, frame.id, frame.entered), +1);
}

void catch_up(Thread& thread) {
  make_room(thread);
  const uint64_t now = read_clock();
  if (now <= thread.now || now < thread.last_ticks) return;
  const uint64_t ours = now - thread.now;
  thread.now = now;
  const uint64_t high_bits = format::clock_field(now, thread.ring->header.start_ticks);
  put(thread, {thread, now, format::event::Clock{high_bits, ours}}, 0);
}

void emit_pause(Thread& thread) {
  make_room(thread);
  put(thread, reopening<format::event::Resume>(thread, format::kPausedSite, 0), 0);
}

void leave_protection(Thread& thread) {
  if (thread.load_state().index() >= thread.next_stop && thread.next_stop < ring_limit) {
    refresh_name(thread);
    thread.next_stop = thread.next_stop * 8 < ring_limit ? thread.next_stop * 8 : ring_limit;
  }
  catch_up(thread);
  // Nothing else would write a ring that is plain memory, once the exit handlers have run.
  const bool writes_through = arch::load(is_exiting) && !thread.segment.is_mapped();
  if (writes_through) turn_ring(thread);
  uint32_t& limit = thread.ring->header.limit;
  arch::exchange(limit, thread.is_paused || writes_through ? 0 : thread.next_stop);
  // Whoever asked for attention just now has had the zero overwritten.
  if (!is_in_order(&thread)) arch::store(limit, 0);
}

void refresh_name(Thread& thread) {
  format::EventsHeader& header = thread.ring->header;
  if (!thread.has_own_name) os::read_thread_name(header.thread_id, header.thread_name);
}

void rescue_ring(const Thread& thread) {
  auto* copy = static_cast<format::Ring*>(os::Memory::allocate(sizeof(format::Ring)));
  if (!copy) return;
  uint32_t size = thread.load_state().index();
  const uint32_t sequence = arch::load(thread.ring->header.sequence);
  arch::copy_bytes(copy, thread.ring, sizeof *copy);
  size = format::append_counts(*copy, size);
  if (sequence != format::kDrainingRing && sequence == arch::load(thread.ring->header.sequence) &&
      !append_chunk(prepare_outgoing(*copy, size, 0), true))
    count(Diagnostic::kLostEvents, size);
  os::Memory::release(copy, sizeof *copy);
}

}  // namespace ticktree::runtime
