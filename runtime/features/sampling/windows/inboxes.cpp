#include "runtime/features/sampling/windows/inboxes.h"

#include "runtime/base/containers.h"
#include "runtime/base/debug_log.h"
#include "runtime/features/sampling/sampling.h"
#include "runtime/features/sampling/windows/outside_sample.h"
#include "runtime/os/windows/text.h"
#include "runtime/stream/stream.h"

namespace ticktree::runtime {
namespace {

using format::OutsideSample;
using format::SampleBoard;
using format::Seat;

// For a thread that may have been stopped itself.
constexpr uint64_t kLongestWaitNs = 5'000'000'000;

// It stays with its Thread, which is reused only once the system's thread is gone.
struct Inbox {
  Inbox* next;
  Thread* thread;
  Seat* seat;         // Null between two threads.
  uint64_t told_ns;   // The thread's processor time that its events account for.
  uint32_t readings;  // Odd while it is being read.
  alignas(OutsideSample) uint8_t bytes[format::kInboxBytes];
};

SampleBoard* board;
const char* why_not;
Inbox* inboxes;  // The list only grows.
TICKTREE_THREAD_LOCAL os::PerThread<Inbox*> this_inbox = nullptr;

uint64_t number_of(FILETIME time) {
  return uint64_t{time.dwHighDateTime} << 32 | time.dwLowDateTime;
}

struct OwnTimes {
  uint64_t created;
  uint64_t cpu_ns;
};

OwnTimes read_own_times() {
  FILETIME created = {};
  FILETIME ended = {};
  FILETIME kernel = {};
  FILETIME user = {};
  GetThreadTimes(GetCurrentThread(), &created, &ended, &kernel, &user);
  ULONG64 cycles = 0;
  const bool has_cycles = board->cycles_per_ms && QueryThreadCycleTime(GetCurrentThread(), &cycles);
  return {number_of(created),
          has_cycles ? board->ns_of_cycles(cycles) : (number_of(kernel) + number_of(user)) * 100};
}

const char* open_board() {
  const char* const name = setting(format::kSampleBoardVariable);
  if (!name) return "On Windows, samples are taken by `ticktree run`.";
  if (const HANDLE section = OpenFileMappingA(FILE_MAP_WRITE, FALSE, name)) {
    board = static_cast<SampleBoard*>(MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, sizeof *board));
    CloseHandle(section);
  }
  return board && arch::load(board->is_open)
             ? nullptr
             : "`ticktree run`, which takes the samples, has ended or cannot be reached.";
}

Inbox* inbox_of(Thread& thread) {
  const Lock lock(gate.samplers_lock);
  for (Inbox* inbox = inboxes; inbox; inbox = inbox->next) {
    if (inbox->thread == &thread) return inbox;
  }
  auto* const inbox = static_cast<Inbox*>(os::Memory::allocate_for_good(sizeof(Inbox)));
  if (!inbox) return nullptr;
  inbox->next = inboxes;
  inbox->thread = &thread;
  arch::store(inboxes, inbox);
  return inbox;
}

Seat* take_seat() {
  for (uint32_t i = 0; i < SampleBoard::kSeats; ++i) {
    Seat& seat = board->seats[i];
    if (arch::load(seat.state) != Seat::kVacant ||
        !arch::compare_exchange(seat.state, uint32_t{Seat::kVacant}, uint32_t{Seat::kTaken}))
      continue;
    for (uint32_t used = 0; (used = arch::load(board->used_seats)) <= i;)
      arch::compare_exchange(board->used_seats, used, i + 1);
    return &seat;
  }
  return nullptr;
}

// Each event gets the time of its sample, so that --from and --to cut a long call rightly.
void read_samples(Inbox& inbox, uint32_t size) {
  Thread& thread = *inbox.thread;
  const uint64_t now = thread.now;
  const uint64_t now_ns = os::clock_ns();
  for (size_t at = 0; size - at >= sizeof(OutsideSample);) {
    OutsideSample taken;
    arch::copy_bytes(&taken, inbox.bytes + at, sizeof taken);
    at += sizeof taken;
    if (taken.stack_bytes > size - at || taken.stack_bytes % sizeof(uintptr_t)) break;
    const uint64_t age = taken.wall_ns < now_ns ? ticks_in(now_ns - taken.wall_ns) : 0;
    thread.now = age < now - thread.last_ticks ? now - age : thread.last_ticks;
    record_outside_sample(thread, taken, inbox.bytes + at);
    inbox.told_ns += taken.ns;
    at += taken.stack_bytes;
  }
  thread.now = now;
}

void read(Inbox& inbox) {
  Seat& seat = *inbox.seat;
  if (const uint32_t size = arch::load(seat.used_bytes)) {
    arch::fetch_add(inbox.readings, 1);
    read_samples(inbox, size < format::kInboxBytes ? size : format::kInboxBytes);
    arch::fetch_add(inbox.readings, 1);
    arch::store(seat.used_bytes, 0);
  }
  if (!arch::load(seat.runtime_ns)) return;
  OutsideSample own = {};
  own.ns = arch::exchange(seat.runtime_ns, 0);
  record_outside_sample(*inbox.thread, own, nullptr);
  inbox.told_ns += own.ns;
}

bool has_lost_sampler(const Seat& seat) {
  return arch::load(seat.has_failed) || !arch::load(board->is_open);
}

}  // namespace

void prepare_sampling() {
  if (settings.sampler == Sampler::kOff) return;
  why_not = open_board();
  if (why_not) board = nullptr;
  DebugLog() << "sampling: " << (why_not ? why_not : "on");
}

void open_sampling(bool /*is_forked_child*/) {
  if (why_not) flag(Diagnostic::kNotSampled);
  if (settings.sample_event) flag(Diagnostic::kEventRefused);
  journal_property("not_sampled", text_of(why_not));
  if (board) journal_property("sampled", text_of("yes"));
}

void start_sampling_thread(Thread& thread) {
  if (!board || this_inbox) return;
  Inbox* const inbox = arch::load(board->is_open) ? inbox_of(thread) : nullptr;
  Seat* const seat = inbox ? take_seat() : nullptr;
  if (!seat) return count(Diagnostic::kUnsampledThreads);
  const OwnTimes times = read_own_times();
  *seat = {.state = Seat::kTaken,
           .process_id = os::process_id(),
           .thread_id = os::thread_id(),
           .created = times.created,
           .first_cpu_ns = times.cpu_ns,
           .inbox = reinterpret_cast<uintptr_t>(inbox->bytes),
           .ring_limit = reinterpret_cast<uintptr_t>(&thread.ring->header.limit),
           .top = reinterpret_cast<uintptr_t>(&thread.state),
           .top_shift = State::kPositionBits,
           .frame_bytes = sizeof(Frame),
           .cfa_offset = offsetof(Frame, cfa),
           .is_protected = 1};
  inbox->seat = seat;
  inbox->told_ns = times.cpu_ns;
  this_inbox = inbox;
  arch::store(seat->state, Seat::kReady);
}

void stop_sampling_thread(Thread* thread) {
  Inbox* const inbox = this_inbox;
  if (!inbox) return;
  Seat& seat = *inbox->seat;
  const bool is_cut_short = has_lost_sampler(seat);
  if (is_cut_short) count(Diagnostic::kUnsampledThreads);
  // Readers take a thread that has no processor time at all by its stamps.
  if (thread && !thread->is_paused && (!is_cut_short || inbox->told_ns != seat.first_cpu_ns)) {
    const uint64_t cpu_ns = read_own_times().cpu_ns;
    format::event::Sample remainder = {};
    remainder.cpu_ns = cpu_ns > inbox->told_ns ? cpu_ns - inbox->told_ns : 0;
    emit(*thread, remainder);
  }
  this_inbox = nullptr;
  inbox->seat = nullptr;
  arch::store(seat.state, Seat::kLeft);
}

void mark_protected(bool is_protected) {
  if (const Inbox* inbox = this_inbox) arch::store(inbox->seat->is_protected, is_protected);
}

bool has_unread_samples() {
  const Inbox* const inbox = this_inbox;
  return inbox && arch::load(inbox->seat->used_bytes);
}

void read_inbox() {
  if (Inbox* inbox = this_inbox) read(*inbox);
}

void read_abandoned_inboxes() {
  if (!os::others_were_killed()) return;
  for (Inbox* inbox = inboxes; inbox; inbox = inbox->next) {
    if (!inbox->seat) continue;
    if (has_lost_sampler(*inbox->seat)) count(Diagnostic::kUnsampledThreads);
    if (arch::load(inbox->seat->is_protected)) continue;  // Its ring may be half written.
    Thread& thread = *inbox->thread;
    const uint64_t now = read_clock();
    thread.now = now > thread.last_ticks ? now : thread.last_ticks;
    read(*inbox);
  }
}

void await_inbox_readers() {
  arch::fence();
  for (Inbox* inbox = arch::load(inboxes); inbox; inbox = inbox->next) {
    const uint32_t readings = arch::load(inbox->readings);
    os::Patience patience;
    for (unsigned attempt = 0; readings % 2 && arch::load(inbox->readings) == readings; ++attempt) {
      if (os::others_were_killed() || !arch::load(gate.recording) ||
          patience.waited_ns() > kLongestWaitNs)
        break;
      os::back_off(attempt);
    }
  }
}

void spare_thread(uint32_t id, bool is_spared) {
  if (!board) return;
  if (!is_spared) return static_cast<void>(arch::compare_exchange(board->spared_place(id), id, 0U));
  arch::exchange(board->spared_place(id), id);
  os::Patience patience;
  for (unsigned attempt = 0; arch::load(board->held) == id && patience.waited_ns() < kLongestWaitNs;
       ++attempt)
    os::back_off(attempt);
}

}  // namespace ticktree::runtime
